"""conv, against PyTorch in fp64."""

import random

import pytest
import torch
from kernels import evaluate

import tileprobe.pypto as pypto
from tileprobe.pypto.config import TileL0Info, TileL1Info
from tileprobe.pypto.error import PyptoError

CONVOLUTIONS = {1: torch.conv1d, 2: torch.conv2d, 3: torch.conv3d}


def small_tile(dtype):
    channels = 32 // pypto.bytes_of(dtype)
    return TileL1Info(1, 1, 1, 16, channels, channels, 16, 1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_random_geometry_and_valid_shapes(seed, rank, dtype):
    dice = random.Random(f"{seed}{rank}{dtype}")
    torch.manual_seed(seed)
    groups, channels, filters = (dice.randint(1, 3) for _ in range(3))
    window, strides, dilations = ([dice.randint(1, 3) for _ in range(rank)] for _ in range(3))
    paddings = [dice.randrange(size) for size in window for _ in range(2)]
    shape = [3, groups * channels, *(dice.randint(9, 12) for _ in range(rank))]
    valid = [dice.randint(1, 3), shape[1], *(size - dice.randint(0, 2) for size in shape[2:])]
    x, weight = torch.randn(shape).to(dtype), torch.randn(groups * filters, channels, *window).to(dtype)
    bias = torch.randn(groups * filters).to(torch.float32 if dtype is torch.bfloat16 else dtype)
    has_bias, relu = seed % 2 == 0, seed % 3 == 0

    def kernel(x, weight, bias):
        pypto.set_conv_tile_shapes(small_tile(x.dtype))
        extras = {"bias_tensor": bias if has_bias else None, "relu_type": pypto.ConvReLuType(int(relu))}
        return pypto.conv(x, weight, x.dtype, strides, paddings, dilations, groups=groups, extend_params=extras)

    found = evaluate(kernel, x, weight, bias, valid=[valid, None, None])
    last_axis_first = [padding for axis in reversed(range(rank)) for padding in paddings[2 * axis : 2 * axis + 2]]
    padded = torch.nn.functional.pad(x.double()[tuple(map(slice, valid))], last_axis_first)
    exact = CONVOLUTIONS[rank](padded, weight.double(), bias.double() * has_bias, strides, 0, dilations, groups)
    assert found.dtype == dtype
    torch.testing.assert_close(
        found.double(), exact.relu() if relu else exact, rtol=torch.finfo(dtype).eps / 2, atol=1e-5
    )


@pytest.mark.parametrize(
    ("code", "words", "mistake"),
    [
        ("F00001", "must be a list", {"strides": (1, 1)}),
        ("F00002", "all FP16", {"out_dtype": pypto.DT_FP32}),
        ("F00002", "must have 4 entries", {"paddings": [0, 0]}),
        ("F00002", "less than the window", {"paddings": [3, 0, 0, 0]}),
        ("F00002", "no 2 groups", {"groups": 2}),
        ("F00002", "does not divide", {"tile": [small_tile(pypto.DT_FP16), TileL0Info(1, 16, 32, 16)]}),
        ("F00003", "transposed", {"transposed": True}),
        ("F00008", "stride", {"strides": [0, 1]}),
        ("F00008", "size of the result", {"dilations": [8, 1]}),
        ("F00008", "set_conv_tile_shapes", {"tile": [TileL1Info()]}),
    ],
)
def test_rejections(code, words, mistake):
    arguments = {"out_dtype": pypto.DT_FP16, "strides": [1, 1], "paddings": [0] * 4, "dilations": [1, 1]} | mistake
    with pypto.options(), pytest.raises(PyptoError, match=f"{code}.*{words}"), pypto.function("attempt"):
        pypto.set_conv_tile_shapes(*arguments.pop("tile", [small_tile(pypto.DT_FP16)]))
        pypto.conv(pypto.tensor([1, 16, 8, 8], pypto.DT_FP16), pypto.tensor([16, 16, 3, 3], pypto.DT_FP16), **arguments)
