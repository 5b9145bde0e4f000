import pypto.language as pl
import torch
from pypto.runtime import RunConfig

ROWS, COLS = 16, 128
TILE, GROUP = 8, 32
HEADROOM = 140.0
INT8_LIMIT = 127.0
EPS = 1e-8


@pl.jit
def group_quant(x: pl.Tensor, smooth: pl.Tensor, q: pl.Out[pl.Tensor], steps: pl.Out[pl.Tensor]):
    for i in pl.parallel(ROWS // TILE):
        with pl.at(level=pl.Level.CORE_GROUP):
            row = i * TILE
            for g in pl.range(COLS // GROUP):
                column = g * GROUP
                tile = pl.cast(pl.slice(x, [TILE, GROUP], [row, column]), pl.FP32)
                smoothed = pl.col_expand_mul(tile, pl.slice(smooth, [1, GROUP], [0, column]))
                largest = pl.row_max(pl.abs(smoothed))
                step = pl.div(pl.maximum(largest, EPS), HEADROOM)
                levels = pl.row_expand_div(smoothed, step)
                levels = pl.minimum(levels, INT8_LIMIT)
                levels = pl.maximum(levels, -INT8_LIMIT)
                whole = pl.cast(levels, pl.INT32, mode="rint")
                pl.assemble(q, pl.cast(pl.cast(whole, pl.FP16), pl.INT8), [row, column])
                pl.assemble(steps, step, [row, g])
    return q


def reference(x, smooth):
    groups = (x.float() * smooth).view(ROWS, -1, GROUP)
    steps = groups.abs().amax(-1, keepdim=True).clamp_min(1e-8) / 140
    return (groups / steps).round().clamp(-127, 127).to(torch.int8).flatten(1), steps[..., 0]


def test_group_quant():
    torch.manual_seed(45)
    x, smooth = torch.randn(ROWS, COLS).half(), torch.rand(1, COLS) + 0.5
    x[3, :GROUP] = 0
    q = torch.empty(ROWS, COLS, dtype=torch.int8)
    steps = torch.empty(ROWS, COLS // GROUP)
    group_quant(x, smooth, q, steps, config=RunConfig())
    expected, expected_steps = reference(x, smooth)
    torch.testing.assert_close(steps, expected_steps, rtol=1e-6, atol=0)
    assert torch.equal(q, expected)


if __name__ == "__main__":
    test_group_quant()
