"""What a diagnosis costs. docs/accuracy.md has the method."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Figure, seconds

HERE = Path(__file__).resolve().parent
SHARED_CASES = HERE.parents[1] / "shared" / "cases"


def bench_million_elements() -> Iterator[Figure]:
    costs = _costs("1M")
    times = [cost["seconds"] / cost["checked_seconds"] for cost in costs]
    memory = [cost["mib"] / cost["checked_mib"] for cost in costs]
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    yield Figure("diagnose 1 M, median, in checked runs", statistics.median(times), unit="x", between=(0, 10))
    yield Figure("diagnose 1 M, 95th percentile, in checked runs", slow, unit="x", between=(0, 40))
    yield Figure("diagnose 1 M, median memory, in checked runs", statistics.median(memory), unit="x", between=(0, 4))
    yield Figure("diagnose 1 M, worst memory, in checked runs", max(memory), unit="x")
    yield _solved("1 M", costs)


def bench_sixteen_million_elements() -> Iterator[Figure]:
    (cost,) = _costs("16M")
    yield Figure("diagnose 16 M", cost["seconds"], "a checked run", cost["checked_seconds"])
    yield Figure("diagnose 16 M, peak memory", cost["mib"], "a checked run", cost["checked_mib"], unit="MiB")
    yield _solved("16 M", [cost], between=(100, 100))


def bench_shared_cases() -> Iterator[Figure]:
    """Whole commands, with their start-up, experiments and patches."""
    ratios = []
    for case in sorted([*SHARED_CASES.glob("ascendc-*"), *SHARED_CASES.glob("pypto-*")]):
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(case, Path(scratch, "op"), ignore=shutil.ignore_patterns("*.json", "*.diff"))
            run, debug = (partial(_command, word, folder) for word in ("run", "debug"))
            plain = seconds(run, repeats=2)  # The first fills the compiler's cache.
            ratios.append(seconds(debug, repeats=1) / plain)
    if ratios:
        yield Figure(
            f"debug over run, median of {len(ratios)} cases", statistics.median(ratios), unit="x", between=(0, 3)
        )


def _command(word: str, folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "tileprobe", word, "test.py"], cwd=folder, capture_output=True, check=False)


def _costs(size: str) -> list[dict[str, float]]:
    output = subprocess.check_output([sys.executable, HERE / "mutation" / "cost.py", size], text=True)
    return [json.loads(line) for line in output.splitlines()]


def _solved(size: str, costs: list[dict[str, float]], between: tuple[float, float] | None = None) -> Figure:
    share = 100 * statistics.mean(cost["solved"] for cost in costs)
    return Figure(f"diagnose {size}, solved of {len(costs)}", share, unit="%", between=between)
