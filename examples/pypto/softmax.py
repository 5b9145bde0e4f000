# Softmax over any number of rows, 16 at a time. The last view holds fewer, and its valid shape shrinks by itself.
# Try `tileprobe run softmax.py`.
import pypto
import torch

COLS, TILE = 96, 16
Rows = pypto.Tensor([pypto.DYNAMIC, COLS], pypto.DT_FP32)


@pypto.jit
def softmax(x: Rows, y: Rows):
    pypto.set_vec_tile_shapes(TILE, COLS)
    for first in pypto.loop(0, x.shape[0], TILE):
        tile = x[first : first + TILE, :]
        weights = pypto.exp(tile - pypto.amax(tile, -1, keepdim=True))
        y[first:, :] = weights / pypto.sum(weights, -1, keepdim=True)


torch.manual_seed(0)
for rows in (5, 64, 1000):
    x = torch.randn(rows, COLS)
    y = torch.empty_like(x)
    softmax(x, y)
    torch.testing.assert_close(y, x.softmax(-1))
    print(f"{rows} rows match")
