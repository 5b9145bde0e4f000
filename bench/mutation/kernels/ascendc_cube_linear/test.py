from pathlib import Path

import torch

from tileprobe import ascendc

ROWS, COLS, DEPTH = 75, 88, 88


def reference(x, w, bias):
    return torch.nn.functional.linear(x.float(), w.float(), bias)


def test_linear():
    torch.manual_seed(41)
    x = torch.randn(ROWS, DEPTH).half()
    w = torch.randn(COLS, DEPTH).half()
    bias = torch.randn(COLS)
    y = torch.empty(ROWS, COLS)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.linear[3](x, w, bias, y, ROWS, COLS, DEPTH)
    torch.testing.assert_close(y, reference(x, w, bias), rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    test_linear()
