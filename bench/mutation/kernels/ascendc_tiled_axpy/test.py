import struct
from pathlib import Path

import numpy as np

from tileprobe import ascendc

SIZE = 8 * 6511


def tiling(size):
    cores = 6
    units = size // 8
    small_units = units // cores
    big_cores = units % cores
    big_share = (small_units + 1) * 8
    small_share = small_units * 8
    tile_bytes = 180 * 1024 // 6
    tile = tile_bytes // 4
    return cores, struct.pack("IIII", big_cores, big_share, small_share, tile)


def reference(x, y, alpha):
    return alpha * x + y


def test_axpy():
    rng = np.random.default_rng(31)
    x = rng.standard_normal(SIZE, np.float32)
    y = rng.standard_normal(SIZE, np.float32)
    z = np.empty(SIZE, np.float32)
    blocks, plan = tiling(SIZE)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.axpy[blocks](x, y, z, 0.75, plan)
    np.testing.assert_allclose(z, reference(x, y, 0.75), rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_axpy()
