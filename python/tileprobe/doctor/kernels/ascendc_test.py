from pathlib import Path

import numpy as np

from tileprobe import ascendc

x = np.arange(128, dtype=np.float32)
y = np.empty_like(x)
ascendc.compile(Path(__file__).with_name("squares.cpp")).squares[2](x, y)
np.testing.assert_array_equal(y, x * x)
