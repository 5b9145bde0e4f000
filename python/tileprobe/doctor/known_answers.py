"""Runs a small kernel in each language, whose test knows the answer."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from tileprobe.doctor.check import Check

_KERNELS = Path(__file__).with_name("kernels")
_TESTS = {"Ascend C": "ascendc_test.py", "PyPTO": "pypto_test.py", "pl": "pl_test.py"}


def checks() -> Iterator[Check]:
    with ThreadPoolExecutor() as pool:
        yield from pool.map(_check, _TESTS)


def _check(language: str) -> Check:
    if language != "Ascend C" and find_spec("torch") is None:
        return Check(language, "skipped", "its tests need PyTorch, which is not installed")
    command = [sys.executable, "-m", "tileprobe", "debug", str(_KERNELS / _TESTS[language]), "--json", "-"]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-config", "--no-patch", "--no-experiments"]
        done = subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode == 0 and json.loads(done.stdout)["verdict"] == "pass":
        return Check(language, "ok", "a kernel gives the known answer")
    reason = json.loads(done.stdout)["summary"] if done.stdout else done.stderr.strip().rpartition("\n")[2]
    return Check(language, "failed", reason)
