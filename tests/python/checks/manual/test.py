import numpy as np

from tileprobe import ascendc

x = np.random.default_rng(3).standard_normal(1024).astype(np.float32)
y = np.zeros(x.shape, np.float16)
ascendc.compile("kernel.cpp", auto_sync=False).manual[1](x, y, 4)  # @launch
np.testing.assert_array_equal(y, (np.abs(x) + x).astype(np.float16))
