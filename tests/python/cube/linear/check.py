import sys
from pathlib import Path

import numpy as np

from tileprobe import ascendc

random = np.random.default_rng(0)
x, w = random.standard_normal((48, 88)).astype(np.float16), random.standard_normal((88, 48)).astype(np.float16)
bias = random.standard_normal(48).astype(np.float32)
sums, y = np.empty((48, 48), np.float32), np.empty((48, 48), np.float32)
module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
module.linear[2](x, w, bias, sums, y, sys.argv[1].encode().ljust(32, b"\0"))
golden = np.maximum(x.astype(np.float32) @ w.astype(np.float32) + bias, 0)
np.testing.assert_allclose(y, golden, rtol=1e-4, atol=1e-4)
