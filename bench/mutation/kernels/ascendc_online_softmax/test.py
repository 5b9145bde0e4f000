from pathlib import Path

import numpy as np

from tileprobe import ascendc


def reference(x):
    logits = x.astype(np.float32)
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


rng = np.random.default_rng(2)
rows, cols = 10, 300
x = (rng.normal(size=(rows, cols)) * 3 + np.linspace(0, 110, rows)[:, None]).astype(np.float32)
y = np.empty_like(x)
module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
module.online_softmax[3](x, y, rows, cols)
np.testing.assert_allclose(y, reference(x), rtol=1e-4, atol=1e-7)
