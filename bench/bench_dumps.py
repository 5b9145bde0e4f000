"""`dump parse` and `dump convert` against `cp -r` of the same files, and on ten times as many files; and what it costs
to dump the operands of every task."""

import functools
import os
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import ml_dtypes
import numpy as np
import torch
from bench_pypto import DEPTH, HEADS, LENGTH, ROWS, WIDTH, attention, tiled_softmax
from harness import Figure, seconds

import tileprobe.pypto as pypto
from tileprobe import _core, passes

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


def timed(source: Path, *works: Work, rounds: int = 3, keeps: bool = False) -> list[float]:
    """The best time of each work, with the files in the page cache and a new folder to write to."""

    def once(work: Work) -> float:
        out = Path(tempfile.mkdtemp(dir=source.parent), "out")
        taken = seconds(lambda: work(source, out), repeats=1)
        if not keeps:
            shutil.rmtree(out)
        return taken

    times = [[once(work) for work in works] for _ in range(rounds)]
    return [min(each) for each in zip(*times, strict=True)]


def bench_large_files() -> Iterator[Figure]:
    cases: list[tuple[str, Work, Callable[[Path], None]]] = [
        ("convert, 32 files of 12 MiB, fp16", convert, lambda folder: operator_dumps(folder, 32, 2 << 20)),
        ("convert, the same in bf16", convert, lambda folder: operator_dumps(folder, 32, 2 << 20, ml_dtypes.bfloat16)),
        ("parse, 384 files of 1 MiB", parse, lambda folder: task_dumps(folder, 384, 2048)),
    ]
    for name, work, write in cases:
        with tempfile.TemporaryDirectory() as scratch:
            write(Path(scratch, "in"))
            ours, peer = timed(Path(scratch, "in"), work, copy)
        yield Figure(f"dump {name}", ours, "cp -r", peer, within_times=2)


def small_files(work: Work, write: Callable[[Path, int], None]) -> Iterator[Figure]:
    """Nothing is deleted until the end, since ext4 may be slow to make files where many have just gone."""
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, "few"), 10_000)
        write(Path(scratch, "many"), 100_000)
        few, copied = timed(Path(scratch, "few"), work, copy, keeps=True)
        (many,) = timed(Path(scratch, "many"), work, rounds=1, keeps=True)
    yield Figure(f"dump {work.__name__}, 10,000 small files", few, "cp -r", copied, within_times=2)
    yield Figure(f"dump {work.__name__}, 100,000 small files", many, "10,000 of them", few, within_times=12)


def bench_small_operator_dumps() -> Iterator[Figure]:
    return small_files(convert, lambda folder, count: operator_dumps(folder, count, 256))


def bench_small_task_dumps() -> Iterator[Figure]:
    return small_files(parse, lambda folder, count: task_dumps(folder, count, 2))


def bench_dumping_operands() -> Iterator[Figure]:
    """The kernel is compiled beforehand, so that its launch alone is the measure."""
    _core.configure_device(soc="", auto_sync=True, seed=0, timeout=0, keep_history=False)
    cases = [
        ("attention", attention, torch.randn(4, HEADS * LENGTH, DEPTH)),
        ("softmax", tiled_softmax, torch.randn(2, ROWS, WIDTH)),
    ]
    for name, kernel, tensors in cases:
        with tempfile.TemporaryDirectory() as scratch, passes.options(full=True):
            launch = functools.partial(pypto.frontend.jit(kernel.__wrapped__), *tensors)
            with mock.patch.dict(os.environ, TILE_FWK_OUTPUT_DIR=scratch):
                launch()
                plain = seconds(launch, repeats=3)
                with mock.patch.dict(os.environ, PYPTO_DATADUMP_ENABLE="true"):
                    dumping = seconds(launch, repeats=1)
            (dumped,) = Path(scratch).glob("*/dump_tensor_*")
            count = len(list(dumped.glob("*/*.tdump")))
            (copied,) = timed(dumped, copy, rounds=1)
        work = f"{name}, dumping {count:,} operands, less cp -r"
        yield Figure(work, dumping - copied, "a --full launch", plain, within_times=2)
