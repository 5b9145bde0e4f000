"""A product whose K is split among cores, and which works as designed.

Each block adds its part to the output atomically, in no fixed order, so the last bits are free to move.
`tileprobe debug split_k.py` measures how far, calls the failure acceptable, and gives both choices: a tolerance, or
blocking K on one core.
"""

import pypto.language as pl
import torch
from pypto.runtime import RunConfig

FEATURES, SAMPLES, PARTS = 32, 1024, 16
DEPTH = SAMPLES // PARTS


@pl.jit
def gram(x: pl.Tensor, out: pl.InOut[pl.Tensor]):
    for part in pl.spmd(PARTS):
        samples = pl.slice(x, [FEATURES, DEPTH], [0, part * DEPTH])
        share = pl.matmul(samples, samples, b_trans=True, out_dtype=pl.FP32)
        out = pl.assemble(out, share, [0, 0], atomic=pl.AtomicType.Add)
    return out


if __name__ == "__main__":
    torch.manual_seed(0)
    x = torch.randn(FEATURES, SAMPLES)
    out = torch.zeros(FEATURES, FEATURES)
    gram(x, out, config=RunConfig())
    assert torch.equal(out, x @ x.T)
