"""Seeded random tensors with valid shapes, for the tests of operations along an axis."""

import random

import torch


class Draw(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.generator = torch.Generator().manual_seed(seed)

    def shape(self, least_rank=1, most_rank=4):
        """One axis is long, so that there are rows for the vector loops."""
        shape = [self.randint(1, 5) for _ in range(self.randint(least_rank, most_rank))]
        shape[self.randrange(len(shape))] = self.randint(1, 70)
        return shape

    def valid(self, shape):
        return [self.choice([size, self.randint(1, size)]) for size in shape]

    def dim(self, shape):
        return self.randrange(-len(shape), len(shape))

    def whole(self, shape, dtype, low=-9, high=10):
        """Small whole numbers: they tie often, and add up exactly in any order."""
        return torch.randint(low, high, shape, generator=self.generator).to(dtype)

    def normal(self, shape, dtype=torch.float32):
        return torch.randn(shape, generator=self.generator).to(dtype)


def crop(tensor, valid):
    return tensor[tuple(map(slice, valid))]


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)
