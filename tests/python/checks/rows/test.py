import numpy as np

from tileprobe import ascendc

x = np.random.default_rng(2).standard_normal((9, 75)).astype(np.float32) + 100
y = np.zeros_like(x)
ascendc.compile("kernel.cpp").softmax[3](x, y, *x.shape)
golden = np.exp(x - x.max(axis=1, keepdims=True))
golden /= golden.sum(axis=1, keepdims=True)
np.testing.assert_allclose(y, golden, rtol=1e-5, atol=1e-7)
