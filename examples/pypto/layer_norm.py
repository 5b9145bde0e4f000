# Layer norm in bf16, with its statistics in fp32. Try `tileprobe debug layer_norm.py`.
import pypto
import torch

WIDTH, TILE = 256, 8
Rows = pypto.Tensor([pypto.DYNAMIC, WIDTH], pypto.DT_BF16)
Weights = pypto.Tensor([WIDTH], pypto.DT_FP32)


def mean(x):
    return pypto.sum(x, -1, keepdim=True) / WIDTH


@pypto.jit
def layer_norm(x: Rows, gain: Weights, bias: Weights, y: Rows, epsilon: float = 1e-5):
    pypto.set_vec_tile_shapes(TILE, WIDTH)
    for first in pypto.loop(0, x.shape[0], TILE):
        tile = pypto.cast(x[first : first + TILE, :], pypto.DT_FP32)
        centred = tile - mean(tile)
        normal = centred * pypto.rsqrt(mean(centred * centred) + epsilon)
        y[first:, :] = pypto.cast(normal * gain + bias, pypto.DT_BF16)


torch.manual_seed(0)
x = (torch.randn(100, WIDTH) + 3).bfloat16()
gain, bias = torch.randn(2, WIDTH)
y = torch.empty_like(x)
layer_norm(x, gain, bias, y)
torch.testing.assert_close(y, torch.layer_norm(x.float(), [WIDTH], gain, bias).bfloat16())
print("layer norm matches")
