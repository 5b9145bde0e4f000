import pypto.language as pl
import torch
from pypto.runtime import RunConfig

PAIRS, FEATURES = 24, 160
TILE, CHUNK = 8, 64
EPS = 1e-6
MARGIN = 0.15


@pl.jit
def cosine_loss(a: pl.Tensor, b: pl.Tensor, weight: pl.Tensor, loss: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        for i in pl.range(PAIRS // TILE):
            row = i * TILE
            scratch = pl.create_tile([TILE, CHUNK], dtype=pl.FP32)
            inner = pl.tile.full([TILE, 1], dtype=pl.FP32, value=0.0)
            left_power = pl.tile.full([TILE, 1], dtype=pl.FP32, value=0.0)
            right_power = pl.tile.full([TILE, 1], dtype=pl.FP32, value=0.0)
            for j in pl.range((FEATURES + CHUNK - 1) // CHUNK):
                column = j * CHUNK
                live = pl.min(CHUNK, FEATURES - column)
                left = pl.load(a, [row, column], [TILE, CHUNK], valid_shape=[TILE, live])
                right = pl.load(b, [row, column], [TILE, CHUNK], valid_shape=[TILE, live])
                left = pl.fillpad(left, pad_value=pl.PadValue.zero)
                right = pl.fillpad(right, pad_value=pl.PadValue.zero)
                inner = pl.add(inner, pl.row_sum(pl.mul(left, right), scratch))
                left_power = pl.add(left_power, pl.row_sum(pl.mul(left, left), scratch))
                right_power = pl.add(right_power, pl.row_sum(pl.mul(right, right), scratch))
            lengths = pl.sqrt(pl.mul(left_power, right_power))
            cosine = pl.div(inner, pl.maximum(lengths, EPS))
            excess = pl.relu(pl.sub(cosine, MARGIN))
            pl.store(pl.mul(excess, pl.load(weight, [row, 0], [TILE, 1])), [row, 0], loss)
    return loss


def reference(a, b, weight):
    similarity = torch.nn.functional.cosine_similarity(a.double(), b.double())
    return (similarity - 0.15).clamp_min(0) * weight[:, 0]


def test_cosine_loss():
    torch.manual_seed(43)
    a = torch.randn(PAIRS, FEATURES)
    b = torch.randn(PAIRS, FEATURES) + a * torch.linspace(-0.1, 2, PAIRS)[:, None]
    a[7] = 0
    weight = torch.rand(PAIRS, 1) + 0.5
    loss = torch.empty(PAIRS, 1)
    cosine_loss(a, b, weight, loss, config=RunConfig())
    torch.testing.assert_close(loss.flatten().double(), reference(a, b, weight), rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_cosine_loss()
