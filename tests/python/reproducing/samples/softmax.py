import numpy as np
import pypto
import torch

ROWS, COLS = 24, 64
TILE = 8
GAIN = 60.0


@pypto.frontend.jit
def softmax(x: pypto.Tensor([ROWS, COLS], pypto.DT_FP32), y: pypto.Tensor([ROWS, COLS], pypto.DT_FP32)):
    pypto.set_vec_tile_shapes(TILE, COLS)
    for i in pypto.loop((ROWS + TILE - 1) // TILE):
        rows = pypto.view(x, [TILE, COLS], [i * TILE, 0])
        weights = pypto.exp(rows * GAIN)  # at fault
        pypto.assemble(weights / pypto.sum(weights, -1, keepdim=True), [i * TILE, 0], y)


x = np.random.default_rng(0).uniform(0, 2, (ROWS, COLS)).astype(np.float32)
y = np.empty_like(x)
softmax(torch.from_numpy(x), torch.from_numpy(y))
shifted = np.exp((x - x.max(-1, keepdims=True)).astype(np.float64) * GAIN)
np.testing.assert_allclose(y, shifted / shifted.sum(-1, keepdims=True), rtol=1e-3, atol=1e-6)
