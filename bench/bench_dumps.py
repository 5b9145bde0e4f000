"""`dump parse` and `dump convert` against `cp -r` of the same files, and on ten times as many files."""

import os
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import ml_dtypes
import numpy as np
from harness import Figure, seconds

from tileprobe import _core

SHARDS = 32  # Of each raw tensor.


def operator_dumps(folder: Path, count: int, elements: int, dtype: type = np.float16) -> None:
    tensor = np.ones(elements, dtype)
    for task in range(count):
        _core.dumps.write_operator_dump(str(folder), "Add", f"add_{task}", [tensor, tensor], [tensor], task, 0, task)


def task_dumps(folder: Path, count: int, rows: int) -> None:
    """Each task reads two boxes and writes one, which is a shard."""
    folder.mkdir()
    box = np.ones((rows, 256), np.float16).tobytes()
    for number in range(count):
        task, operand = divmod(number, 3)
        raw, shard = divmod(task, SHARDS)
        header = struct.pack("<2BH5I4i2q3Q", 1, 0, 816, 0, 0, 0, task, 1, 0, 6, raw, 2, 1, 2, 0, 0, number)
        header += struct.pack("<2Q32x2Q32x2Q32xQ", rows, 256, rows * shard, 0, rows * SHARDS, 256, operand)
        role = ("input0", "input1", "output0")[operand]
        (folder / f"{task}_0_1_0_0_{raw}_{number}_half_{role}.tdump").write_bytes(header.ljust(816, b"\0") + box)


def convert(source: Path, out: Path) -> None:
    jobs, unlisted = _core.dumps.plan_conversion([str(source)], str(out))
    assert _core.dumps.conversion_report([unlisted, _core.dumps.convert(jobs)], str(out)).verdict == "pass"


def parse(source: Path, out: Path) -> None:
    assert _core.dumps.parse(str(source), str(out)).verdict == "pass"


def copy(source: Path, out: Path) -> None:
    subprocess.run(["cp", "-r", "--reflink=never", source, out], check=True)


Work = Callable[[Path, Path], None]


def timed(write: Callable[[Path], None], *works: Work) -> list[float]:
    """The best of three for each work, with the files in the page cache and a new folder to write to."""
    with tempfile.TemporaryDirectory() as scratch:
        source, out = Path(scratch, "in"), Path(scratch, "out")
        write(source)

        def once(work: Work) -> float:
            os.sync()
            taken = seconds(lambda: work(source, out), repeats=1)
            shutil.rmtree(out)
            return taken

        rounds = [[once(work) for work in works] for _ in range(3)]
        return [min(times) for times in zip(*rounds, strict=True)]


def bench_large_files() -> Iterator[Figure]:
    cases: list[tuple[str, Work, Callable[[Path], None]]] = [
        ("convert, 32 files of 12 MiB, fp16", convert, lambda folder: operator_dumps(folder, 32, 2 << 20)),
        ("convert, the same in bf16", convert, lambda folder: operator_dumps(folder, 32, 2 << 20, ml_dtypes.bfloat16)),
        ("parse, 384 files of 1 MiB", parse, lambda folder: task_dumps(folder, 384, 2048)),
    ]
    for name, work, write in cases:
        ours, peer = timed(write, work, copy)
        yield Figure(f"dump {name}", ours, "cp -r", peer, within_times=2)


def bench_small_files() -> Iterator[Figure]:
    for work, write in ((convert, operator_dumps), (parse, task_dumps)):
        size = 256 if work is convert else 2
        few, copied = timed(lambda folder: write(folder, 10_000, size), work, copy)  # noqa: B023
        (many,) = timed(lambda folder: write(folder, 100_000, size), work)  # noqa: B023
        yield Figure(f"dump {work.__name__}, 10,000 small files", few, "cp -r", copied, within_times=2)
        yield Figure(f"dump {work.__name__}, 100,000 small files", many, "10,000 of them", few, within_times=12)
