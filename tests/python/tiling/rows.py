import struct
from pathlib import Path

import numpy as np

from tileprobe import ascendc

rows, cols = 14, 160
x = np.arange(rows * cols, dtype=np.float32).reshape(rows, cols)
y = np.empty_like(x)
cores = 4
tile = 64
share = (rows + cores - 1) // cores  # @share
tiles = (cols + tile - 1) // tile  # @tiles
tiling = struct.pack("IIIII", rows, cols, share, tile, tiles)  # @pack
ascendc.compile(Path(__file__).with_name("rows.cpp")).negate[cores](x, y, tiling)
np.testing.assert_array_equal(y, -x)
