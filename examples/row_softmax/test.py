from pathlib import Path

import numpy as np

from tileprobe import ascendc

x = np.random.default_rng(0).standard_normal((16, 100)).astype(np.float32)
y = np.empty_like(x)

module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
module.softmax[4](x, y, *x.shape)

golden = np.exp(x - x.max(axis=1, keepdims=True))
golden /= golden.sum(axis=1, keepdims=True)
np.testing.assert_allclose(y, golden, rtol=1e-5, atol=1e-7)
