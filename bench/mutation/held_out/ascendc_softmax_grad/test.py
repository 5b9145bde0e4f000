from pathlib import Path

import torch

from tileprobe import ascendc


def reference(dy, y):
    probs = y.double()
    jacobian = torch.diag_embed(probs) - probs[:, :, None] * probs[:, None, :]
    return torch.einsum("rij,rj->ri", jacobian, dy.double())


def test_softmax_grad():
    torch.manual_seed(15)
    rows, cols = 29, 45
    y = torch.randn(rows, cols).softmax(-1)
    dy = torch.randn(rows, cols)
    dx = torch.empty_like(y)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.softmax_grad[2](dy, y, dx, rows, cols)
    torch.testing.assert_close(dx.double(), reference(dy, y), rtol=1e-4, atol=1e-6)


if __name__ == "__main__":
    test_softmax_grad()
