"""Whole commands at ten times the usual size, beside the usual one. The start of a command is subtracted from both."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from harness import Figure

SLACK = 1.2  # For noise, and for the caches that the larger run outgrows.
TEST = """\
import sys
import numpy as np
from tileprobe import ascendc

kernel, elements, cores, launches, tile = sys.argv[1], *map(int, sys.argv[2:])
add = ascendc.compile(kernel, defines={"TILE": tile}).add[cores]
x = np.arange(elements, dtype=np.float32)
z = np.empty_like(x)
for _ in range(launches):
    add(x, x, z, elements)
np.testing.assert_array_equal(z, x + x)
"""
# A process of its own, since a child's peak memory starts at that of its parent.
METER = """\
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def cost(*words: object) -> tuple[float, float]:
    """CPU seconds of all its processes, and MiB of the largest: the least of three runs."""
    command = [sys.executable, "-c", METER, sys.executable, "-m", "tileprobe", *map(str, words)]
    seconds, kib = min(tuple(map(float, subprocess.check_output(command).split())) for _ in range(3))
    return seconds, kib / 1024


def growth(what: str, usual: int, cost_at: Callable[[int], tuple[float, float]], start: float) -> Iterator[Figure]:
    (small_time, small_memory), (time, memory) = cost_at(usual), cost_at(10 * usual)
    work, peer = f"{10 * usual:,} {what}", f"{usual:,}"
    yield Figure(f"{work}, CPU time", time - start, peer, small_time - start, within_times=10 * SLACK)
    yield Figure(f"{work}, memory", memory, peer, small_memory, unit="MiB", within_times=10)


def bench_debug() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        test = Path(folder, "test.py")
        test.write_text(TEST)

        def debug(elements: int, cores: int = 8, launches: int = 1, tile: int = 2048) -> tuple[float, float]:
            kernel = Path(__file__).with_name("add.asc")
            return cost("debug", test, "--", kernel, elements, cores, launches, tile)

        start, _ = debug(2048, cores=1)
        yield from growth("elements", 1 << 22, debug, start)
        yield from growth("tiles of 64", 1 << 16, lambda tiles: debug(64 * tiles, tile=64), start)
        yield from growth("blocks", 6000, lambda blocks: debug(256 * blocks, cores=blocks, tile=64), start)
        yield from growth("launches", 100, lambda launches: debug(2048 * 8, launches=launches), start)


def bench_files() -> Iterator[Figure]:
    def compare(files: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            for number in range(files):
                np.save(Path(folder, f"{number}.npy"), np.full(256, number, np.float32))
            return cost("compare", folder, folder)

    yield from growth("files compared", 2000, compare, start=compare(1)[0])
