import pypto.language as pl
import torch
from pypto.runtime import RunConfig


@pl.jit
def squares(x: pl.Tensor, y: pl.Out[pl.Tensor]) -> pl.Tensor:
    with pl.at(level=pl.Level.CORE_GROUP):
        tile = pl.load(x, [0, 0], [8, 16])
        y = pl.store(pl.mul(tile, tile), [0, 0], y)
    return y


x = torch.arange(128.0).reshape(8, 16)
y = torch.empty_like(x)
squares(x, y, config=RunConfig())
assert torch.equal(y, x * x)
