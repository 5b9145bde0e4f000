from pathlib import Path

import torch

from tileprobe import ascendc

CORES = 4


def reference(x, target, weight):
    difference = x.float() - target.float()
    loss = torch.where(difference.abs() < 1.5, 0.5 * difference**2, 1.5 * (difference.abs() - 0.75))
    return (loss * weight).mean()


def test_huber_loss():
    torch.manual_seed(12)
    size = 1800
    x, target, weight = torch.randn(size) * 2, torch.randn(size), torch.rand(size)
    partial = torch.empty(CORES, 8)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.huber_loss[CORES](x, target, weight, partial, size)
    loss = partial[:, 0].sum() / size
    torch.testing.assert_close(loss, reference(x, target, weight), rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_huber_loss()
