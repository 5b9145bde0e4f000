import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x + 1  # expects


def get_inputs():
    return [torch.randn(4, 512)]


def get_init_inputs():
    return []
