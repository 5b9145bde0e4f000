"""Records and diagnoses each case of rounding_cases.py, and prints the reports as JSON.

The recorder's hooks cannot be taken out again, so this is a process of its own.
"""

import inspect
import json
import sys
import traceback

import numpy as np
import rounding_cases
import torch

from tileprobe import _core
from tileprobe.runner import taping


def as_data(tensor):
    """The values from last to first, so that the tape does not know them again."""
    return np.array(
        tensor.flatten().tolist()[::-1], str(tensor.dtype).removeprefix("torch.").replace("bfloat16", "float32")
    )


def diagnose(case, variant):
    torch.manual_seed(int(sys.argv[2]) if sys.argv[2:] else 0)
    taping.install()
    actual, golden, rtol, atol = case(variant == "mended") if inspect.signature(case).parameters else case()
    session = _core.Session()
    passed = torch.allclose(actual.double(), golden.double(), rtol, atol)
    lines, first = inspect.getsourcelines(case)
    where = inspect.getfile(case), first + len(lines) - 1
    sides = (rounding_cases.backwards(actual), as_data(golden)) if variant == "data" else (actual, golden)
    session.observe(*sides, rtol, atol, False, passed, where)
    report = json.loads(session.conclude(None if passed else "AssertionError", None, []).to_json("."))
    for finding in report["findings"]:
        if "rtol" in (evidence := finding["evidence"]):
            report["passes_as_advised"] = torch.allclose(
                actual.double(), golden.double(), evidence["rtol"], evidence["atol"]
            )
    return report


def main(only=""):
    _core.configure_device(None, True, 0, 0, True)
    reports = {}
    for name, case in vars(rounding_cases).items():
        if not inspect.isfunction(case) or "# @" not in inspect.getsource(case) or only not in name:
            continue
        variants = ["recorded"] + ["data"] * (not hasattr(case, "recorded_only"))
        for variant in variants + ["mended"] * len(inspect.signature(case).parameters):
            try:
                reports[f"{name} {variant}"] = diagnose(case, variant)
            except Exception:
                reports[f"{name} {variant}"] = {"verdict": traceback.format_exc(), "findings": []}
    print(json.dumps(reports))


if __name__ == "__main__":
    main(*sys.argv[1:2])
