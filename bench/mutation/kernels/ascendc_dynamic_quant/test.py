from pathlib import Path

import torch

from tileprobe import ascendc


def reference(x, smooth):
    smoothed = x.float() * smooth
    scale = smoothed.abs().amax(dim=1, keepdim=True) / 127 + 1e-8
    return torch.round(smoothed / scale).to(torch.int8), scale.flatten()


def test_dynamic_quant():
    torch.manual_seed(3)
    rows, cols = 14, 160
    x = (torch.randn(rows, cols) * 4).bfloat16()
    x[5] = 0
    smooth = torch.rand(cols) + 0.25
    y = torch.empty(rows, cols, dtype=torch.int8)
    scale = torch.empty(rows)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.dynamic_quant[4](x, smooth, y, scale, rows, cols)
    expected, expected_scale = reference(x, smooth)
    torch.testing.assert_close(scale, expected_scale, rtol=1e-5, atol=1e-7)
    assert torch.equal(y, expected)


if __name__ == "__main__":
    test_dynamic_quant()
