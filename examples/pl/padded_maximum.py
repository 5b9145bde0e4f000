"""A maximum over a tile that is only partly valid.

The test passes, since the instruction library stops at the valid column. The language's documents say that a reduction
reads the padding, whose zeros would beat every one of these negative levels. `tileprobe debug padded_maximum.py`
reports that hazard with a `fillpad` patch, and `tileprobe run padded_maximum.py --padding read` shows the failure.
"""

import numpy as np
import pypto.language as pl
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
    decibels = np.random.default_rng(0).uniform(-90, -3, (FRAMES, BANDS)).astype(np.float32)
    out = np.zeros((FRAMES, 1), np.float32)
    loudest(decibels, out, config=RunConfig())
    np.testing.assert_allclose(out, decibels.max(axis=1, keepdims=True))
