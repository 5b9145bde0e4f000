import math

import pypto
import torch

TILE_ROWS, TILE_COLS = 16, 64
INVERSE_ROOT_TWO = 0.70710678
Matrix = pypto.Tensor([pypto.DYNAMIC, pypto.DYNAMIC], pypto.DT_FP16)
Bias = pypto.Tensor([1, pypto.DYNAMIC], pypto.DT_FP32)


def gelu(x):
    scaled = pypto.mul(x, INVERSE_ROOT_TWO)
    gate = pypto.add(pypto.erf(scaled), 1.0)
    halved = pypto.mul(x, 0.5)
    return pypto.mul(halved, gate)


@pypto.frontend.jit
def bias_gelu(x: Matrix, bias: Bias, y: Matrix):
    pypto.set_vec_tile_shapes(TILE_ROWS, TILE_COLS)
    for i in pypto.loop(pypto.ceildiv(x.shape[0], TILE_ROWS)):
        for j in pypto.loop(pypto.ceildiv(x.shape[1], TILE_COLS)):
            row = i * TILE_ROWS
            column = j * TILE_COLS
            tile = pypto.view(x, [TILE_ROWS, TILE_COLS], [row, column])
            shift = pypto.view(bias, [1, TILE_COLS], [0, column])
            biased = pypto.add(pypto.cast(tile, pypto.DT_FP32), shift)
            result = gelu(biased)
            pypto.assemble(pypto.cast(result, pypto.DT_FP16), [row, column], y)


def reference(x, bias):
    z = x.double() + bias
    return z * torch.special.erfc(-z / math.sqrt(2)) / 2


if __name__ == "__main__":
    torch.manual_seed(33)
    x, bias = torch.randn(21, 150).half(), torch.randn(1, 150) * 0.5
    y = torch.empty_like(x)
    bias_gelu(x, bias, y)
    golden = reference(x, bias)
    excess = (y - golden).abs() - (1e-5 + 6e-4 * golden.abs())
    if not (excess <= 0).all():
        raise AssertionError(f"{(~(excess <= 0)).sum()} elements are out of tolerance")
    print("ok")
