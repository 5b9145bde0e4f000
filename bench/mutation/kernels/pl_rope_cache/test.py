import pypto.language as pl
import torch
from pypto.runtime import RunConfig

HEADS, DIM, HALF = 2, 32, 16
TOKENS, SLOTS = 8, 32


@pl.jit
def append_keys(k: pl.Tensor, cos: pl.Tensor, sin: pl.Tensor, cache: pl.InOut[pl.Tensor], past: int):
    for head in pl.spmd(HEADS):
        column = head * DIM
        slot = head * SLOTS + past
        c = pl.load(cos, [past, 0], [TOKENS, HALF])
        s = pl.load(sin, [past, 0], [TOKENS, HALF])
        low = pl.cast(pl.load(k, [0, column], [TOKENS, HALF]), pl.FP32)
        high = pl.cast(pl.load(k, [0, column + HALF], [TOKENS, HALF]), pl.FP32)
        real = low * c - high * s
        imaginary = high * c + low * s
        pl.store(pl.cast(real, pl.FP16, mode="rint"), [slot, 0], cache)
        pl.store(pl.cast(imaginary, pl.FP16, mode="rint"), [slot, HALF], cache)
    return cache


def reference(keys, angles):
    heads = keys.float().view(-1, HEADS, DIM).transpose(0, 1)
    turned = torch.cat([-heads[..., HALF:], heads[..., :HALF]], -1)
    both = angles.repeat(1, 2)
    return heads * both.cos() + turned * both.sin()


def test_append_keys():
    torch.manual_seed(48)
    angles = torch.arange(SLOTS)[:, None] / 1000 ** (torch.arange(HALF) / HALF)
    cos, sin = angles.cos(), angles.sin()
    keys = torch.randn(3 * TOKENS, HEADS * DIM).half()
    cache = torch.zeros(HEADS * SLOTS, DIM, dtype=torch.float16)
    for past in range(0, len(keys), TOKENS):
        k = keys[past : past + TOKENS]
        append_keys(k, cos, sin, cache, past, config=RunConfig())
    filled = cache.view(HEADS, SLOTS, DIM)[:, : len(keys)]
    torch.testing.assert_close(filled.float(), reference(keys, angles[: len(keys)]), rtol=6e-4, atol=1e-5)


if __name__ == "__main__":
    test_append_keys()
