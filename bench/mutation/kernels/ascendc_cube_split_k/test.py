from pathlib import Path

import numpy as np

from tileprobe import ascendc

TOKENS, OUTS, INS = 170, 32, 40


def reference(dy, x):
    return np.einsum("to,ti->oi", dy.astype(np.float32), x.astype(np.float32))


def test_weight_grad():
    rng = np.random.default_rng(43)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    dw = np.zeros((OUTS, INS), np.float32)
    for _ in range(2):
        dy = rng.standard_normal((TOKENS, OUTS)).astype(np.float16)
        x = rng.standard_normal((TOKENS, INS)).astype(np.float16)
        dw.fill(0)
        module.weight_grad[4](dy, x, dw, TOKENS, OUTS, INS)
        np.testing.assert_allclose(dw, reference(dy, x), rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    test_weight_grad()
