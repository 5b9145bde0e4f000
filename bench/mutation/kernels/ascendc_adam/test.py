from pathlib import Path

import torch

from tileprobe import ascendc

LR = 0.01


def reference(start, grads):
    weight = start.clone()
    mean, square = torch.zeros_like(weight), torch.zeros_like(weight)
    for step, grad in enumerate(grads, 1):
        g = grad.float()
        mean = 0.9 * mean + 0.1 * g
        square = 0.999 * square + 0.001 * g**2
        weight = weight - LR * (mean / (1 - 0.9**step)) / ((square / (1 - 0.999**step)).sqrt() + 1e-8)
    return weight


def test_adam():
    torch.manual_seed(4)
    size = 1320
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    m, v = torch.zeros(size), torch.zeros(size)
    for _ in range(2):
        start = torch.randn(size) * 0.1
        grads = torch.randn(2, size)
        grads[:, :40] = 0
        param = start.clone()
        m.zero_()
        v.zero_()
        for step, grad in enumerate(grads, 1):
            bias1, bias2 = 1 - 0.9**step, 1 - 0.999**step
            module.adam[3](param, grad, m, v, size, LR, bias1, bias2)
        torch.testing.assert_close(param, reference(start, grads), rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_adam()
