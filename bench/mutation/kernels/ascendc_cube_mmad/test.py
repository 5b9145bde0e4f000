from pathlib import Path

import numpy as np

from tileprobe import ascendc

ROWS, WIDTH, DEPTH = 88, 48, 96


def reference(x, w):
    return x.astype(np.float32) @ w.astype(np.float32)


def test_product():
    rng = np.random.default_rng(44)
    x = rng.standard_normal((ROWS, DEPTH)).astype(np.float16)
    w = rng.standard_normal((DEPTH, WIDTH)).astype(np.float16)
    y = np.empty((ROWS, WIDTH), np.float32)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.product[3](x, w, y, ROWS, DEPTH)
    np.testing.assert_allclose(y, reference(x, w), rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    test_product()
