# The mean of each column, with a fault: the last tile has only 4 rows, and `reshape` makes its padding count as data.
# Try `tileprobe debug column_mean.py`, then restore the commented argument.
import pypto
import torch

ROWS, HEADS, DEPTH, TILE = 100, 4, 16, 32


@pypto.jit
def column_mean(
    x: pypto.Tensor([ROWS, HEADS, DEPTH], pypto.DT_FP32),
    mean: pypto.Tensor([1, HEADS * DEPTH], pypto.DT_FP32),
):
    pypto.set_vec_tile_shapes(TILE, HEADS * DEPTH, DEPTH)
    total = pypto.zeros(1, HEADS * DEPTH)
    for first in pypto.loop(0, ROWS, TILE):
        tile = x[first : first + TILE, :, :]
        flat = pypto.reshape(tile, [TILE, HEADS * DEPTH])  # valid_shape=[tile.valid_shape[0], HEADS * DEPTH]
        total[:] = total + pypto.sum(flat, 0, keepdim=True)
    mean[:] = total / ROWS


torch.manual_seed(0)
x = torch.randn(ROWS, HEADS, DEPTH)
mean = torch.empty(1, HEADS * DEPTH)
column_mean(x, mean)
torch.testing.assert_close(mean, x.flatten(1).mean(0, keepdim=True))
