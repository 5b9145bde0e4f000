from pathlib import Path

import numpy as np

from tileprobe import ascendc

ROWS, WIDTH, DEPTH = 90, 64, 64


def reference(x, w, scale):
    real = (x.astype(np.float64) @ w.astype(np.float64)) * scale
    return np.where(real > 0, real, 0.2 * real)


def test_quant_matmul():
    rng = np.random.default_rng(42)
    x = rng.integers(-100, 100, (ROWS, DEPTH), np.int8)
    w = rng.integers(-100, 100, (DEPTH, WIDTH), np.int8)
    scale = rng.uniform(1e-4, 1e-3, WIDTH).astype(np.float32)
    y = np.empty((ROWS, WIDTH), np.float16)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.quant_matmul[2](x, w, scale, y, ROWS, DEPTH)
    np.testing.assert_allclose(y, reference(x, w, scale), rtol=6e-4, atol=1e-6)


if __name__ == "__main__":
    test_quant_matmul()
