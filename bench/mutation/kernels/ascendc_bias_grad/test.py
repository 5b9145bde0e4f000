from pathlib import Path

import torch

from tileprobe import ascendc


def reference(dy):
    return (dy.double() / 128).sum(0).float()


def test_bias_grad():
    torch.manual_seed(9)
    rows, cols = 42, 150
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    db = torch.zeros(cols)
    for _ in range(2):
        dy = (torch.randn(rows, cols) * 128).bfloat16()
        db.zero_()
        module.bias_grad[4](dy, db, rows, cols)
        assert torch.allclose(db, reference(dy), rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    test_bias_grad()
