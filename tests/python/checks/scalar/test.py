import numpy as np

from tileprobe import ascendc

x = np.random.default_rng(5).uniform(1, 2, (4, 50)).astype(np.float32)
y = np.empty((4, 16), np.float32)
ascendc.compile("kernel.cpp").row_sums[4](x, y, 50)
np.testing.assert_allclose(y[:, 0], x.sum(axis=1), rtol=1e-5)
