from pathlib import Path

import numpy as np

from tileprobe import ascendc

ROWS, COLS = 45, 203


def tiling(rows, cols):
    cores = 8
    share = (rows + cores - 1) // cores
    blocks = (rows + share - 1) // share
    last_share = rows - (blocks - 1) * share
    pitch = (cols + 8 - 1) // 8 * 8
    return blocks, pitch, share, last_share


def reference(x):
    return x - x.mean(axis=1, keepdims=True)


def test_centre():
    x = np.random.default_rng(32).normal(2, 1, (ROWS, COLS)).astype(np.float32)
    y = np.empty_like(x)
    blocks, pitch, share, last_share = tiling(ROWS, COLS)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.centre[blocks](x, y, COLS, pitch, share, last_share, 1 / COLS)
    np.testing.assert_allclose(y, reference(x), rtol=1e-5, atol=1e-5)


if __name__ == "__main__":
    test_centre()
