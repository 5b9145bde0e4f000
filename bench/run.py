"""Runs the benchmarks, and prints each figure beside its peer from the same run."""

import argparse
import importlib
import os
import platform
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from harness import Figure

ROW = "{:<50} {:>10}  {:<28} {:>10}  {:<14} {:<18} {}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="NAME", help="run only those whose name contains one of these")
    parser.add_argument("--list", action="store_true", help="name the benchmarks, and run none")
    parser.add_argument("--check", action="store_true", help="exit with 1 if a target is missed")
    arguments = parser.parse_args()

    chosen = {name: run for name, run in discover() if any(word in name for word in arguments.filters or [""])}
    if not chosen:
        parser.error("no benchmark has such a name; --list shows them all")
    if arguments.list:
        print("\n".join(chosen))
        return 0

    print(f"{processor()}, {len(os.sched_getaffinity(0))} CPUs, load {os.getloadavg()[0]:.1f}\n")
    print(ROW.format("work", "tileprobe", "peer", "", "ratio", "target", "").rstrip())
    missed = False
    for run in chosen.values():
        for figure in run():
            print(row(figure), flush=True)
            missed |= figure.met is False
    return int(missed and arguments.check)


def discover() -> Iterator[tuple[str, Callable[[], Iterable[Figure]]]]:
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        for name, function in vars(importlib.import_module(path.stem)).items():
            if name.startswith("bench_") and callable(function):
                yield f"{path.stem.removeprefix('bench_')}.{name.removeprefix('bench_')}", function


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())


def row(figure: Figure) -> str:
    ratio = f"{figure.ours / figure.peer:.3g}x" if figure.peer else ""
    target = ""
    if figure.times_faster is not None:
        ratio, target = f"{figure.peer / figure.ours:.3g}x as fast", f"{figure.times_faster:g}x as fast"
    elif figure.within_times is not None:
        target = f"within {figure.within_times:g}x"
    elif figure.under is not None:
        target = f"under {amount(figure.under, figure.unit)}"
    elif figure.between is not None:
        target = f"{figure.between[0]:g} to {amount(figure.between[1], figure.unit)}"
    ours, peer = amount(figure.ours, figure.unit), amount(figure.peer, figure.unit) if figure.peer_name else ""
    outcome = {True: "met", False: "MISSED", None: ""}[figure.met]
    return ROW.format(figure.work, ours, figure.peer_name, peer, ratio, target, outcome).rstrip()


def amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    return f"{value:.3g} {unit}" if value < 999.5 else f"{value:.0f} {unit}"


if __name__ == "__main__":
    sys.exit(main())
