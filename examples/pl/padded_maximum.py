"""A maximum over a tile that is only partly valid.

The test passes, since the instruction library stops at the valid column. The language's documents say that a reduction
reads the padding, whose zeros would beat every one of these negative levels. `tileprobe debug padded_maximum.py`
reports that hazard with a `fillpad` patch, and `tileprobe run padded_maximum.py --padding read` shows the failure.
"""

import pypto.language as pl
import torch
from pypto.runtime import RunConfig

FRAMES, BANDS, WIDTH = 32, 24, 32


@pl.jit
def loudest(decibels: pl.Tensor, out: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        levels = pl.load(decibels, [0, 0], [FRAMES, WIDTH], valid_shape=[FRAMES, BANDS])
        scratch = pl.create_tile([FRAMES, WIDTH], dtype=pl.FP32)
        pl.store(pl.row_max(levels, scratch), [0, 0], out)
    return out


if __name__ == "__main__":
    torch.manual_seed(0)
    decibels = -3 - 87 * torch.rand(FRAMES, BANDS)
    out = torch.zeros(FRAMES, 1)
    loudest(decibels, out, config=RunConfig())
    torch.testing.assert_close(out, decibels.amax(dim=1, keepdim=True))
