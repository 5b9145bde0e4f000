import numpy as np
import pypto.language as pl
import torch
from pypto.runtime import RunConfig

LAYERS, SIZE, TILE = 20, 64, 8
BETA = 0.95
DECAY = 0.02
EPS = 1e-6
TRUST_LIMIT = 1.5


@pl.jit.inline
def row_norm(tile: pl.Tensor):
    squares = pl.mul(tile, tile)
    return pl.sqrt(pl.row_sum(squares))


@pl.jit
def lamb(param: pl.Tensor, grad: pl.Tensor, power: pl.Tensor, out: pl.Out[pl.Tensor], lr: float):
    for i in pl.spmd((LAYERS + TILE - 1) // TILE):
        start = i * TILE
        live = pl.min(TILE, LAYERS - start)
        weight = pl.slice(param, [TILE, SIZE], [start, 0], valid_shape=[live, SIZE])
        slope = pl.slice(grad, [TILE, SIZE], [start, 0], valid_shape=[live, SIZE])
        history = pl.slice(power, [TILE, SIZE], [start, 0], valid_shape=[live, SIZE])
        second = history * BETA + slope * slope * (1.0 - BETA)
        denominator = pl.add(pl.sqrt(second), EPS)
        update = slope / denominator + weight * DECAY
        trust = pl.div(row_norm(weight), row_norm(update))
        trust = pl.minimum(trust, TRUST_LIMIT)
        step = pl.row_expand_mul(update, trust)
        result = weight - step * lr
        pl.assemble(out, result, [start, 0])
    return out


def reference(param, grad, power):
    weight, slope = param.astype(np.float64), grad.astype(np.float64)
    update = slope / (np.sqrt(power + 0.05 * (slope**2 - power)) + 1e-6) + 0.02 * weight
    trust = np.linalg.norm(weight, axis=1) / np.linalg.norm(update, axis=1)
    return weight - 0.1 * np.minimum(trust, 1.5)[:, None] * update


def test_lamb():
    torch.manual_seed(46)
    param = torch.randn(LAYERS, SIZE) * torch.linspace(0.3, 3, LAYERS)[:, None]
    grad, power = torch.randn(LAYERS, SIZE), torch.rand(LAYERS, SIZE) + 0.2
    grad[:, 9] = power[:, 9] = 0
    out = torch.empty_like(param)
    lamb(param, grad, power, out, 0.1, config=RunConfig())
    np.testing.assert_allclose(out.numpy(), reference(param.numpy(), grad.numpy(), power.numpy()), rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_lamb()
