from pathlib import Path

import torch

from tileprobe import ascendc


def reference(x, gamma, beta):
    return torch.nn.functional.layer_norm(x.float(), x.shape[-1:], gamma, beta, eps=1e-5)


def test_layer_norm():
    torch.manual_seed(13)
    rows, cols = 27, 96
    x = (torch.randn(rows, cols) * 1.5 + 0.7).half()
    x[8] = 0
    gamma, beta = torch.randn(cols), torch.randn(cols)
    y = torch.empty_like(x)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.layer_norm[3](x, gamma, beta, y, rows, cols)
    torch.testing.assert_close(y, reference(x, gamma, beta).half(), rtol=1e-3, atol=1e-5)


if __name__ == "__main__":
    test_layer_norm()
