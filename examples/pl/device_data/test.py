"""A program that is right at every pass, and wrong on a device.

`pl.dump_tag` marks the tensors to chase, and `enable_dump_args=1` makes a device dump them. With no device at hand,
device.py plays one that has a fault:

    python device.py dump
    tileprobe debug test.py --device-data dump
"""

import pypto.language as pl
import torch
from pypto.runtime import RunConfig

ROWS, COLUMNS, BLOCK = 64, 32, 16


@pl.jit
def softmax(x: pl.Tensor, out: pl.Out[pl.Tensor]):
    powers = pl.create_tensor([ROWS, COLUMNS], dtype=pl.FP32)
    pl.dump_tag(x)
    pl.dump_tag(powers)
    pl.dump_tag(out)
    for row in pl.parallel(0, ROWS, BLOCK):
        with pl.at(level=pl.Level.CORE_GROUP):
            block = pl.slice(x, [BLOCK, COLUMNS], [row, 0])
            shifted = pl.row_expand_sub(block, pl.row_max(block))
            raised = pl.exp(shifted)
            powers = pl.assemble(powers, raised, [row, 0])
    for row in pl.parallel(0, ROWS, BLOCK):
        with pl.at(level=pl.Level.CORE_GROUP):
            terms = pl.slice(powers, [BLOCK, COLUMNS], [row, 0])
            shares = pl.row_expand_div(terms, pl.row_sum(terms))
            out = pl.assemble(out, shares, [row, 0])
    return out


if __name__ == "__main__":
    x = torch.randn(ROWS, COLUMNS)
    out = torch.zeros(ROWS, COLUMNS)
    softmax(x, out, config=RunConfig(enable_dump_args=1))
    torch.testing.assert_close(out, x.softmax(dim=1))
