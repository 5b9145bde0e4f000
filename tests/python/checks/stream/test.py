import numpy as np

from tileprobe import ascendc

x = np.random.default_rng(1).standard_normal(1971).astype(np.float32)
y = np.empty_like(x)
module = ascendc.compile("kernel.cpp")
module.stream[4](x, y, x.size, 512)  # @launch
np.testing.assert_allclose(y, 3 * x + 1, rtol=1e-5, atol=1e-6)
