from pathlib import Path

import torch

from tileprobe import ascendc


def reference(x, cos, sin):
    wide = x.float()
    rotated = torch.cat([-wide[..., 32:], wide[..., :32]], dim=-1)
    return wide * cos.repeat(1, 2)[:, None] + rotated * sin.repeat(1, 2)[:, None]


def test_rope():
    torch.manual_seed(14)
    tokens, heads, start = 10, 3, 250
    angles = torch.outer(torch.arange(300.0), 10000 ** (-torch.arange(32) / 32))
    cos, sin = angles.cos(), angles.sin()
    x = torch.randn(heads, tokens, 64).bfloat16().transpose(0, 1).contiguous()
    y = torch.empty(tokens, heads, 64, dtype=torch.bfloat16)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.rope[4](x, cos, sin, y, tokens, heads, start)
    expected = reference(x, cos[start : start + tokens], sin[start : start + tokens])
    torch.testing.assert_close(y.float(), expected, rtol=4e-3, atol=1e-5)


if __name__ == "__main__":
    test_rope()
