import pypto.language as pl
import torch
from pypto.runtime import RunConfig

TILE, WIDTH = 8, 96
EPS = 1e-5
ALPHA = 1.4


@pl.jit
def add_layer_norm(x: pl.Tensor, skip: pl.Tensor, gamma: pl.Tensor, beta: pl.Tensor, y: pl.Out[pl.Tensor], rows: int):
    for i in pl.parallel((rows + TILE - 1) // TILE):
        with pl.at(level=pl.Level.CORE_GROUP):
            start = i * TILE
            live = pl.min(TILE, rows - start)
            branch = pl.load(x, [start, 0], [TILE, WIDTH], valid_shape=[live, WIDTH])
            trunk = pl.load(skip, [start, 0], [TILE, WIDTH], valid_shape=[live, WIDTH])
            scratch = pl.create_tile([TILE, WIDTH], dtype=pl.FP32)
            weighted = pl.mul(pl.cast(trunk, pl.FP32), ALPHA)
            summed = pl.add(weighted, pl.cast(branch, pl.FP32))
            mean = pl.div(pl.row_sum(summed, scratch), WIDTH)
            centred = pl.row_expand_sub(summed, mean)
            squares = pl.mul(centred, centred)
            variance = pl.div(pl.row_sum(squares, scratch), WIDTH)
            deviation = pl.sqrt(pl.add(variance, EPS))
            normal = pl.row_expand_div(centred, deviation)
            scaled = pl.col_expand_mul(normal, pl.load(gamma, [0, 0], [1, WIDTH]))
            result = pl.col_expand_add(scaled, pl.load(beta, [0, 0], [1, WIDTH]))
            pl.store(pl.cast(result, pl.FP16, mode="rint"), [start, 0], y)
    return y


def reference(x, skip, gamma, beta):
    return torch.nn.functional.layer_norm(x.float().add(skip.float(), alpha=1.4), [WIDTH], gamma[0], beta[0], 1e-5)


def test_add_layer_norm():
    torch.manual_seed(41)
    x, skip = torch.randn(21, WIDTH).half(), (torch.randn(21, WIDTH) + 2).half()
    x[4] = skip[4] = 0
    gamma, beta = torch.rand(1, WIDTH) + 0.5, torch.randn(1, WIDTH)
    y = torch.empty_like(x)
    add_layer_norm(x, skip, gamma, beta, y, 21, config=RunConfig())
    torch.testing.assert_close(y.float(), reference(x, skip, gamma, beta), rtol=6e-4, atol=2e-5)


if __name__ == "__main__":
    test_add_layer_norm()
