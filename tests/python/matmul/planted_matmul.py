"""The user's test of planted.cpp, with a case for each mistake."""

from pathlib import Path

import numpy as np
import pytest

from tileprobe import ascendc

MODULE = ascendc.compile(Path(__file__).with_name("planted.cpp"))


@pytest.mark.parametrize("mistake", range(11))
def test_product(mistake):
    random = np.random.default_rng(mistake)
    depth = 96 if mistake == 6 else 40  # A square B hides a wrong transposition from every check of shapes.
    a = random.standard_normal((80, depth)).astype(np.float16)
    b = random.standard_normal((depth, 96)).astype(np.float16)
    bias = random.standard_normal(96).astype(np.float32)
    c = np.empty((80, 96), np.float32)
    MODULE.planted[2](a, b, bias, c, depth, mistake)
    np.testing.assert_allclose(c, a.astype(np.float32) @ b.astype(np.float32) + bias, rtol=1e-4, atol=1e-4)
