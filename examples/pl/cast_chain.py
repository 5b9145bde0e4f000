"""A cast that takes two hops, and is not the culprit.

The Ascend 950 has no instruction from INT32 to FP16, so the counts go through FP32. That looks suspicious, but it gives
the very bits of a direct cast. `tileprobe debug cast_chain.py` passes over it, and finds that every band of rows is
scaled by the gains of the first.
"""

import pypto.language as pl
import torch
from pypto.runtime import RunConfig

ROWS, BINS, BAND = 48, 64, 16


@pl.jit
def calibrate(counts: pl.Tensor, gain: pl.Tensor, out: pl.Out[pl.Tensor]):
    for row in pl.parallel(0, ROWS, BAND):
        with pl.at(level=pl.Level.CORE_GROUP):
            band = pl.cast(pl.load(counts, [row, 0], [BAND, BINS]), pl.FP16, mode="rint")
            gains = pl.load(gain, [0, 0], [BAND, 1])
            pl.store(pl.row_expand_mul(band, gains), [row, 0], out)
    return out


if __name__ == "__main__":
    torch.manual_seed(0)
    counts = torch.randint(0, 20_000, (ROWS, BINS), dtype=torch.int32)
    gain = (0.5 + 0.1 * torch.rand(ROWS, 1)).half()
    out = torch.zeros(ROWS, BINS, dtype=torch.float16)
    calibrate(counts, gain, out, config=RunConfig(platform="a5sim"))
    torch.testing.assert_close(out, counts.half() * gain)
