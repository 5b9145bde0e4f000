"""A large tape does not keep the results of simple ops, and still gives every one of them."""

import subprocess
import sys

SCRIPT = """
import numpy as np
from tileprobe import _core
from tileprobe.runner import taping

def steps(dtype):
    x, y = np.random.default_rng(0).standard_normal((2, 1200, 1001)).astype(np.float32).astype(dtype)
    total = x + y
    ratio = total * total / (np.abs(y) + 1)
    return [total, ratio[::7, ::3], (ratio - x[0]).T, np.maximum(ratio, x).sum(1)]

narrow, wide = ([np.array(each) for each in steps(dtype)] for dtype in (np.float32, np.float64))
taping.install()
for result, bits, exact in zip(steps(np.float32), narrow, wide, strict=True):
    again = np.array(_core.tape.evaluate(result, is_wide=False)).reshape(bits.shape)
    np.testing.assert_allclose(again, bits, rtol=1e-5 if bits.ndim == 1 else 0)
    np.testing.assert_allclose(np.array(_core.tape.evaluate(result)).reshape(bits.shape), exact, rtol=1e-6, atol=1e-6)
"""


def test_results_that_are_not_kept_are_computed_again():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
