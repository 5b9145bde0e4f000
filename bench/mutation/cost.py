"""Diagnoses faults in large tests, and prints what each cost beside a checked run, as a line of JSON."""

import argparse
import dataclasses
import json
from pathlib import Path

import forks
import mutator
import scores
from mutator import Mutant
from source import TEST, Kernel

# For each kernel: the kinds of fault to plant, and the text of its test to replace.
_SIZES = {
    "1M": {
        "ascendc_add_rms_norm": (["operator", "round-mode"], {"22, 192": "1024, 1024", "[19:]": "[-3:]"}),
        "ascendc_layer_norm": (["omitted-step", "offset"], {"27, 96": "1024, 1024"}),
        "ascendc_online_softmax": (["narrow-type", "guard"], {"10, 300": "1024, 1024"}),
        "pypto_gelu": (["constant", "offset"], {"21, 150": "1024, 1024", "1, 150": "1, 1024"}),
        "pypto_log_softmax": (["narrow-type", "tolerance"], {"21, 100": "10486, 100"}),
        "pypto_standardise": (["operand", "order"], {"(20, ": "(13108, ", "400, 20)": "400, 13108)"}),
    },
    "16M": {"ascendc_add_rms_norm": (["omitted-step"], {"22, 192": "16384, 1024", "[19:]": "[-3:]"})},
}
_REPEATS = {"1M": 3, "16M": 1}
_SHORT_REPEATS = 7  # A checked run is the difference of two short times, which noise would swamp.
_FLAGS = ["--no-patch", "--timeout", "900"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=_SIZES)
    parser.add_argument("--kernel", default="", metavar="WORD", help="only kernels whose name contains this")
    arguments = parser.parse_args()
    forks.warm_up()
    for name, (kinds, sizes) in _SIZES[arguments.size].items():
        if arguments.kernel in name:
            _measure(Kernel(Path(__file__).parent / "kernels" / name), kinds, sizes, _REPEATS[arguments.size])


def _measure(kernel: Kernel, kinds: list[str], sizes: dict[str, str], repeats: int) -> None:
    """The correct kernel at its small size stands for start-up."""
    correct = mutator.original(kernel)
    start_up, checked = _fastest(correct, _SHORT_REPEATS), _fastest(_enlarged(correct, sizes), _SHORT_REPEATS)
    if checked.report["verdict"] != "pass":
        raise SystemExit(f"{kernel.name} does not pass when enlarged: {checked.report.get('summary')}")
    for kind in kinds:
        mutant = next(m for m in mutator.mutants(kernel, seed=0) if m.kind == kind and forks.fails(m))
        diagnosis = _fastest(_enlarged(mutant, sizes), repeats)
        cost = {
            "name": mutant.name,
            "solved": scores.judge(mutant, diagnosis.report, diagnosis.seconds)["solved"],
            "seconds": diagnosis.seconds - start_up.seconds,
            "checked_seconds": checked.seconds - start_up.seconds,
            "mib": diagnosis.mib - start_up.mib,
            "checked_mib": checked.mib - start_up.mib,
        }
        print(json.dumps(cost), flush=True)


def _fastest(mutant: Mutant, repeats: int) -> forks.Outcome:
    """The first run may also fill the compiler's cache."""
    return min((forks.debug(mutant, _FLAGS) for _ in range(repeats)), key=lambda outcome: outcome.seconds)


def _enlarged(mutant: Mutant, sizes: dict[str, str]) -> Mutant:
    test = mutant.files[TEST]
    for small, large in sizes.items():
        if small not in test:
            raise SystemExit(f"the test of {mutant.name} no longer holds {small!r}")
        test = test.replace(small, large)
    return dataclasses.replace(mutant, files={**mutant.files, TEST: test})


if __name__ == "__main__":
    main()
