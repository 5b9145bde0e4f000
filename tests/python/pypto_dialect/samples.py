"""Seeded shapes and tensors, for the tests of operations that move elements."""

import pytest
import torch

import tileprobe.pypto as pypto

FLOATS = [torch.float32, torch.float16, torch.bfloat16]
DTYPES = [*FLOATS, torch.int32, torch.int16, torch.int8, torch.uint8]


def shape_and_valid(rng, least=1, most=4):
    shape = [rng.randint(2, 6) for _ in range(rng.randint(least, most))]
    return shape, [rng.randint(1, size) for size in shape]


def sample(rng, shape, dtype=torch.float32):
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    if dtype.is_floating_point:
        return (torch.randn(shape, generator=generator) * 3).to(dtype)
    return torch.randint(torch.iinfo(dtype).min, torch.iinfo(dtype).max + 1, shape, generator=generator, dtype=dtype)


def part(x, valid):
    return x[tuple(map(slice, valid))]


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def tiled(function, tile=None):
    """`function` under this tile shape, or else under the shape of its first operand."""

    def call(*operands):
        pypto.set_vec_tile_shapes(*(tile or operands[0].shape))
        return function(*operands)

    return call


def assert_rejected(code, function, *types):
    """`types` has a (shape, dtype) for each operand."""
    operands = [pypto.tensor(*kind) for kind in types]
    with (
        pytest.raises(pypto.error.PyptoError, match=f"ErrCode: {code}"),
        pypto.options(),
        pypto.function("rejected", *operands),
    ):
        pypto.set_vec_tile_shapes(*(operands[0].shape if operands else [8] * 4))
        function(*operands)
