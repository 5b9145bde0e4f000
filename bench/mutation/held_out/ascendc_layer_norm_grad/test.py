from pathlib import Path

import torch

from tileprobe import ascendc


def reference(dy, x, gamma):
    inputs = x.float().clone().requires_grad_()
    weight = gamma.clone().requires_grad_()
    torch.nn.functional.layer_norm(inputs, weight.shape, weight).backward(dy)
    return inputs.grad, weight.grad


def test_layer_norm_grad():
    torch.manual_seed(24)
    rows, cols = 13, 104
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    gamma = torch.rand(cols) + 0.5
    dgamma = torch.zeros(cols)
    for _ in range(2):
        dy, x = torch.randn(rows, cols), torch.randn(rows, cols) * 2 + 1
        x[3] = 0
        dx = torch.empty_like(x)
        dgamma.zero_()
        module.layer_norm_grad[4](dy, x, gamma, dx, dgamma, rows, cols)
        torch.testing.assert_close((dx, dgamma), reference(dy, x, gamma), rtol=1e-4, atol=2e-5)


if __name__ == "__main__":
    test_layer_norm_grad()
