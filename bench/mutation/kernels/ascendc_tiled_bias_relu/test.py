from pathlib import Path

import numpy as np

from tileprobe import ascendc

ROWS, COLS = 22, 424


def tiling(rows, cols):
    strip = 160
    strips = (cols + strip - 1) // strip
    last_strip = cols - (strips - 1) * strip
    bands = 12 // strips
    band = (rows + bands - 1) // bands
    blocks = bands * strips
    return blocks, np.array([rows, cols, band, strips, strip, last_strip], np.uint32).tobytes()


def reference(x, bias):
    return np.maximum(x + bias, 0)


def test_bias_relu():
    rng = np.random.default_rng(33)
    x = rng.standard_normal((ROWS, COLS), np.float32)
    bias = rng.standard_normal(COLS, np.float32)
    y = np.empty_like(x)
    blocks, plan = tiling(ROWS, COLS)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.bias_relu[blocks](x, bias, y, plan)
    np.testing.assert_allclose(y, reference(x, bias), rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_bias_relu()
