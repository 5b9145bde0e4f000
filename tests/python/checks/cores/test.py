import numpy as np

from tileprobe import ascendc

blocks = 6
x = np.random.default_rng(4).uniform(1, 2, (blocks, 64)).astype(np.float32)
total = np.zeros(64, np.float32)
y = np.zeros_like(x)
ascendc.compile("kernel.cpp").shares[blocks](x, total, np.zeros(16 * blocks, np.int32), y)
np.testing.assert_allclose(y, x / x.sum(axis=0), rtol=1e-5)
