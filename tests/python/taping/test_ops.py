"""Each op, computed again from the tape in fp64, equals the same code run in float64; and recording changes no bit."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


def run_script(name, *arguments):
    strict = os.environ | {"TILEPROBE_STRICT_TAPE": "1", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name(name), *arguments], env=strict, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("library", ["numpy_cases", "torch_cases"])
def test_the_tape_means_what_the_code_means(library):
    outcome = json.loads(run_script("oracle.py", library))
    assert outcome["cases"] > 300
    assert outcome["faults"] == {}


def test_habits_of_real_tests():
    assert run_script("recorded.py").split() == ["done"]
