from pathlib import Path

import torch

from tileprobe import ascendc


def reference(x, residual, gamma):
    hidden = x.float() + residual.float()
    variance = hidden.pow(2).mean(-1, keepdim=True)
    return gamma * hidden * torch.rsqrt(variance + 1e-5)


def test_add_rms_norm():
    torch.manual_seed(1)
    rows, cols = 22, 192
    x = torch.randn(rows, cols).half()
    residual = (torch.randn(rows, cols) * 2).half()
    x[19:] = residual[19:] = 0
    gamma = torch.rand(cols) + 0.5
    y = torch.empty_like(x)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.add_rms_norm[4](x, residual, gamma, y, rows, cols)
    torch.testing.assert_close(y.float(), reference(x, residual, gamma).float(), rtol=6e-4, atol=1e-5)


if __name__ == "__main__":
    test_add_rms_norm()
