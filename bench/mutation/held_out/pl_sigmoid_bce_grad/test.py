import pypto.language as pl
import torch
from pypto.runtime import RunConfig

TILE, LABELS, WIDTH = 8, 40, 48
SMOOTHING = 0.1


@pl.jit
def bce_grad(x: pl.Tensor, target: pl.Tensor, weight: pl.Tensor, dx: pl.Out[pl.Tensor], rows: int, scale: float):
    for i in pl.parallel((rows + TILE - 1) // TILE):
        with pl.at(level=pl.Level.CORE_GROUP):
            start = i * TILE
            live = pl.min(TILE, rows - start)
            logits = pl.load(x, [start, 0], [TILE, WIDTH], valid_shape=[live, LABELS])
            truth = pl.load(target, [start, 0], [TILE, WIDTH], valid_shape=[live, LABELS])
            emphasis = pl.load(weight, [0, 0], [1, WIDTH], valid_shape=[1, LABELS])
            odds = pl.exp(pl.neg(pl.cast(logits, pl.FP32)))
            guess = pl.recip(pl.add(odds, 1.0))
            softened = pl.mul(truth, 1.0 - SMOOTHING)
            softened = pl.add(softened, 0.5 * SMOOTHING)
            error = pl.sub(guess, softened)
            error = pl.col_expand_mul(error, emphasis)
            error = pl.mul(error, scale)
            pl.store(pl.cast(error, pl.BF16, mode="rint"), [start, 0], dx)
    return dx


def reference(x, target, weight):
    logits = x.float().requires_grad_()
    soft = torch.lerp(target, torch.full_like(target, 0.5), 0.1)
    loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, soft, weight)
    return torch.autograd.grad(loss * 1024, logits)[0]


def test_bce_grad():
    torch.manual_seed(49)
    weight = torch.rand(1, LABELS) + 0.5
    for rows in (16, 27):
        x = (torch.randn(rows, LABELS) * 2).bfloat16()
        target = (torch.rand(rows, LABELS) < 0.3).float()
        dx = torch.empty_like(x)
        scale = 1024 / x.numel()
        bce_grad(x, target, weight, dx, rows, scale, config=RunConfig(platform="a5sim"))
        torch.testing.assert_close(dx.float(), reference(x, target, weight), rtol=4e-3, atol=1e-6)


if __name__ == "__main__":
    test_bce_grad()
