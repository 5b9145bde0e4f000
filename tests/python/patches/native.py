import numpy as np

from tileprobe import ascendc

x = np.random.default_rng(1).standard_normal(256).astype(np.float32)
y = np.zeros(256, np.float16)
ascendc.compile("kernel.cpp").soft_sign[1](x, y, 4, 3.0)
expected = x / np.sqrt(x * x + np.float32(0.25)) * np.float32(3)
np.testing.assert_allclose(y, expected.astype(np.float16), rtol=0.0, atol=0.0)
