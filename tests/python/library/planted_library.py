"""The user's test of planted_calls.cpp, with a case for each mistake."""

from pathlib import Path

import numpy as np
import pytest

from tileprobe import ascendc

MODULE = ascendc.compile(Path(__file__).with_name("planted_calls.cpp"))


@pytest.mark.parametrize("mistake", range(11))
def test_rows(mistake):
    x = np.random.default_rng(mistake).standard_normal((8, 32)).astype(np.float32)
    y = np.empty((8, 27), np.float32)
    MODULE.planted[1](x, y, mistake)
    data = x[:, :27]
    gelu = 0.5 * data * (1 + np.tanh(0.7978845608 * (data + 0.044715 * data**3)))
    scores = gelu * (1 / (1 + np.exp(-data.sum(1, keepdims=True))))
    shares = np.exp(scores - scores.max(1, keepdims=True))
    np.testing.assert_allclose(y, shares / shares.sum(1, keepdims=True), rtol=1e-4, atol=1e-6)
