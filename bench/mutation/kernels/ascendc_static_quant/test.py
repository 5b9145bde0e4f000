from pathlib import Path

import numpy as np

from tileprobe import ascendc


def reference(x, scale, zero):
    steps = np.rint(x.astype(np.float32) / scale) + zero
    return np.clip(steps, -7, 7).astype(np.int8)


def test_static_quant():
    rng = np.random.default_rng(16)
    rows, cols = 11, 288
    x = (rng.integers(-400, 400, (rows, cols)) / 128).astype(np.float32)
    scale = rng.choice([0.25, 0.3, 0.5, 0.7], cols).astype(np.float32)
    zero = rng.integers(-2, 3, cols).astype(np.float32)
    y = np.empty((rows, cols), np.int8)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.static_quant[3](x, scale, zero, y, rows, cols)
    np.testing.assert_array_equal(y, reference(x, scale, zero))


if __name__ == "__main__":
    test_static_quant()
