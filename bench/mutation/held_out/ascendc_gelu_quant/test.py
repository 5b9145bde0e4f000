from pathlib import Path

import torch

from tileprobe import ascendc


def reference(x, scale, zero):
    activated = torch.nn.functional.gelu(x.float(), approximate="tanh")
    return torch.clamp(torch.round(activated / scale + zero), -100, 100).to(torch.int16)


def test_gelu_quant():
    torch.manual_seed(23)
    x = (torch.randn(9, 251) * 1.5).half()
    y = torch.empty(9, 251, dtype=torch.int16)
    size, scale, zero = x.numel(), 1 / 64, -93.0
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.gelu_quant[3](x, y, size, scale, zero)
    torch.testing.assert_close(y, reference(x, scale, zero))


if __name__ == "__main__":
    test_gelu_quant()
