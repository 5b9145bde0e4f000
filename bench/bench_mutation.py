"""How often `debug` names the cause and the line of a planted fault, in the kernels that nobody tunes on."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Figure

TARGETS = {
    "verdict, cause and line right": (90, 100),
    "faults called pass or acceptable": (0, 0),
    "faults with a verified patch": (50, 100),
    "correct kernels called a bug": (0, 0),
}


def bench_held_out() -> Iterator[Figure]:
    for title, (count, among) in _totals("--held-out").items():
        yield _share(title, count, among, TARGETS.get(title))


def bench_held_out_without_edits() -> Iterator[Figure]:
    """A trial edit may merely undo the mutator's."""
    count, among = _totals("--held-out", "--no-trial-edits")["verdict, cause and line right"]
    yield _share("right with no trial edits", count, among, None)


def bench_tuning_set() -> Iterator[Figure]:
    for title, (count, among) in _totals().items():
        yield _share(f"tuning: {title}", count, among, None)


def _totals(*flags: str) -> dict[str, list[int]]:
    with tempfile.TemporaryDirectory() as scratch:
        results = Path(scratch, "results.json")
        script, jobs = Path(__file__).parent / "mutation" / "run.py", len(os.sched_getaffinity(0))
        command = [sys.executable, script, f"--jobs={jobs}", f"--json={results}", *flags]
        subprocess.run(command, check=True, capture_output=True)
        return json.loads(results.read_text())["totals"]


def _share(title: str, count: int, among: int, target: tuple[float, float] | None) -> Figure:
    return Figure(f"{title}, of {among}", 100 * count / among, unit="%", between=target)
