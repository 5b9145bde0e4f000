"""`tileprobe compare` on large folders and on many files. Files are hard links, so the disk holds little."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Figure

from tileprobe import _core

COMMAND = str(Path(sysconfig.get_path("scripts"), "tileprobe"))
LARGE_FILES, LARGE_SHAPE = 20, (8192, 8192)  # 256 MiB each.
MOST_LINKS = 20_000
KINDS = ("tensor files", "msprobe")


def compare(folder: Path) -> tuple[float, float, str]:
    """The command's CPU seconds, its peak resident MiB, and its verdict."""
    # A child starts with its parent's peak, so a small process stands in between.
    script = (
        "import resource, subprocess, sys;"
        "text = subprocess.run(sys.argv[1:], capture_output=True, text=True).stdout;"
        "use = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(use.ru_utime + use.ru_stime, use.ru_maxrss / 1024, text.rpartition('verdict: ')[2].split()[0])"
    )
    words = [sys.executable, "-c", script, COMMAND, "compare", "actual", "golden"]
    seconds, mib, verdict = subprocess.check_output(words, cwd=folder, text=True).split()
    return float(seconds), float(mib), verdict


def lay_out(folder: Path, kind: str, array: np.ndarray, count: int, last: np.ndarray | None = None) -> None:
    """`count` files. In msprobe's form, each operator has an input and an output."""
    files = folder / "dump_tensor_data" if kind == "msprobe" else folder
    files.mkdir(parents=True)
    for number in range(count):
        if number == count - 1 and last is not None:
            np.save(files / f"{number}.npy", last)
        elif number % MOST_LINKS:
            os.link(files / f"{number - 1}.npy", files / f"{number}.npy")
        else:
            np.save(files / f"{number}.npy", array)
    if kind == "msprobe":
        listed = [{"dtype": "torch.float32", "shape": array.shape, "data_name": f"{i}.npy"} for i in range(count)]
        data = {
            f"Torch.mul.{i}.forward": {"input_args": [listed[2 * i]], "output": [listed[2 * i + 1]]}
            for i in range(count // 2)
        }
        (folder / "dump.json").write_text(json.dumps({"task": "tensor", "level": "L1", "data": data}))


def bench_large_folders() -> Iterator[Figure]:
    golden = np.random.default_rng(0).standard_normal(LARGE_SHAPE, np.float32)
    wrong = golden.copy()
    wrong[:, -64:] = 0
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as scratch:
            lay_out(Path(scratch, "actual"), kind, golden, LARGE_FILES, wrong)
            lay_out(Path(scratch, "golden"), kind, golden, LARGE_FILES)
            _, mib, verdict = compare(Path(scratch))
        assert verdict == "bug"
        yield Figure(f"compare, two folders of 5 GiB, {kind}: peak memory", mib, unit="MiB", under=512)


def lay_out_operators(folder: Path, array: np.ndarray, count: int) -> None:
    """No name is on both sides, so the operators are aligned by their order and content."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for task in range(count):
        values = random.permutation(array)
        _core.dumps.write_operator_dump(folder, "Neg", f"{folder.name}_{task}", [values], [-values], task, 1, task + 1)


def bench_many_files() -> Iterator[Figure]:
    array = np.random.default_rng(0).standard_normal(64, np.float32)
    for kind in (*KINDS, "operator dumps"):
        seconds = {}
        for count in (10_000, 100_000):
            with tempfile.TemporaryDirectory() as scratch:
                for side in (Path(scratch, "actual"), Path(scratch, "golden")):
                    lay_out(side, kind, array, count) if kind in KINDS else lay_out_operators(side, array, count)
                seconds[count], _, verdict = compare(Path(scratch))
            assert verdict == "pass"
        work = f"compare, 100,000 small files a side, {kind}: CPU time"
        yield Figure(work, seconds[100_000], "10,000 files", seconds[10_000], within_times=12)
