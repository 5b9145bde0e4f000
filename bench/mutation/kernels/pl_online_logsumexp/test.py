import pypto.language as pl
import torch
from pypto.runtime import RunConfig

ROWS, CLASSES = 16, 150
TILE, CHUNK = 8, 64
INVERSE_TEMPERATURE = 1.25


@pl.jit
def logsumexp(x: pl.Tensor, out: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        for i in pl.range(ROWS // TILE):
            row = i * TILE
            scratch = pl.create_tile([TILE, CHUNK], dtype=pl.FP32)
            old_peak = pl.tile.full([TILE, 1], dtype=pl.FP32, value=-3.0e38)
            total = pl.tile.full([TILE, 1], dtype=pl.FP32, value=0.0)
            for j in pl.range((CLASSES + CHUNK - 1) // CHUNK):
                column = j * CHUNK
                live = pl.min(CHUNK, CLASSES - column)
                tile = pl.load(x, [row, column], [TILE, CHUNK], valid_shape=[TILE, live])
                logits = pl.mul(tile, INVERSE_TEMPERATURE)
                logits = pl.fillpad(logits, pad_value=pl.PadValue.min)
                peak = pl.maximum(old_peak, pl.row_max(logits, scratch))
                weights = pl.exp(pl.row_expand_sub(logits, peak))
                correction = pl.exp(pl.sub(old_peak, peak))
                total = pl.mul(total, correction)
                total = pl.add(total, pl.row_sum(weights, scratch))
                old_peak = peak
            pl.store(pl.add(pl.log(total), old_peak), [row, 0], out)
    return out


def reference(x, labels):
    return torch.nn.functional.cross_entropy(x.double() / 0.8, labels, reduction="none")


def test_loss():
    torch.manual_seed(47)
    x = torch.randn(ROWS, CLASSES) * 2 + torch.linspace(-30, 80, ROWS)[:, None]
    labels = torch.randint(CLASSES, (ROWS,))
    out = torch.empty(ROWS, 1)
    logsumexp(x, out, config=RunConfig())
    loss = out[:, 0] - 1.25 * x[torch.arange(ROWS), labels]
    torch.testing.assert_close(loss, reference(x, labels).float(), rtol=1e-5, atol=3e-5)


if __name__ == "__main__":
    test_loss()
