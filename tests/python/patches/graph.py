import numpy as np
import pypto
import torch

ROWS, COLS, TILE = 40, 32, 16
SCALE = 0.5


@pypto.frontend.jit
def pooled_softmax(x: pypto.Tensor([48, COLS], pypto.DT_FP32), out: pypto.Tensor([1, COLS], pypto.DT_FP32)):
    pypto.set_vec_tile_shapes(TILE, COLS)
    total = pypto.full([1, COLS], 0.0, pypto.DT_FP32)
    for i in pypto.loop((ROWS + TILE - 1) // TILE):
        live = (ROWS - i * TILE).min(TILE)
        tile = pypto.view(x, [TILE, COLS], [i * TILE, 0], valid_shape=[live, COLS]) * SCALE
        weights = pypto.exp(tile - pypto.amax(tile, -1, keepdim=True))
        total[:] = total + pypto.sum(weights / pypto.sum(weights, -1, keepdim=True), 0, keepdim=True)
    out[:] = total


x = torch.randn(48, COLS, generator=torch.Generator().manual_seed(1)) * 3 + 200
out = torch.empty(1, COLS)
pooled_softmax(x, out)
expected = (x[:40] / 2).softmax(-1).sum(0, keepdim=True)
np.testing.assert_allclose(out.numpy(), expected.numpy(), rtol=1e-4, atol=1e-6)
