from pathlib import Path

import numpy as np

from tileprobe import ascendc

N = 1003
CORES = 4

factor = float(Path("factor.txt").read_text())
x = np.random.default_rng(0).standard_normal(N).astype(np.float32)
y = np.empty_like(x)
module = ascendc.compile("scale.cpp", include_dirs=["include"], defines={"TILE": 64})
module.scale[CORES](x, y, N, factor)
np.testing.assert_allclose(y, x * np.float32(factor), rtol=1e-6)
