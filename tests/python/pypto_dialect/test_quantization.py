"""Quantisation against PyTorch, and against the definition of the MX formats."""

import math
import random

import pytest
import torch
from kernels import evaluate
from samples import FLOATS, assert_rejected, assert_same, part, sample, shape_and_valid, tiled

import tileprobe.pypto as pypto
from tileprobe.pypto import DT_BF16, DT_FP4_E2M1X2, DT_FP8E4M3, DT_FP32, DT_INT8, DT_UINT8, ROUND_DOWN, ROUND_UP

E2M1 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], dtype=torch.float64)
E1M2 = torch.arange(8, dtype=torch.float64) / 4


def operands(rng, dtype):
    """An input, scales and zero points; their valid shapes; the axis; and their valid parts, ready to broadcast."""
    shape, valid = shape_and_valid(rng)
    axis = rng.choice([-1, -2][: len(shape)]) % len(shape)
    rest, rest_valid = (sizes[:axis] + sizes[axis + 1 :] or [1] for sizes in (shape, valid))
    x, scale, zero = sample(rng, shape, dtype), sample(rng, rest) * 9, sample(rng, rest) * 9
    spread = [part(factors, rest_valid).reshape([*valid[:axis], 1, *valid[axis + 1 :]]) for factors in (scale, zero)]
    return (x, scale, zero), [valid, rest_valid, rest_valid], axis, (part(x, valid), *spread)


@pytest.mark.parametrize("seed", range(12))
def test_quantize(seed):
    tensors, valid, axis, (x, scale, zero) = operands(random.Random(seed), torch.float32)
    signed, unsigned = evaluate(
        lambda x, s, z: (pypto.quantize(x, s, DT_INT8, axis), pypto.quantize(x, s, DT_UINT8, axis - x.dim, z)),
        *tensors,
        valid=valid,
    )
    assert_same(signed, (x * scale).round().clamp(-128, 127).to(torch.int8))
    assert_same(unsigned, (x * scale + zero).round().clamp(0, 255).to(torch.uint8))


def test_quantize_rounds_ties_to_even_and_takes_a_column_of_scales():
    levels = evaluate(
        lambda x, s: pypto.quantize(x, s, DT_INT8, -1), torch.tensor([[1.0, 3, -5]]), torch.tensor([[0.5]])
    )
    assert levels.tolist() == [[0, 2, -2]]


@pytest.mark.parametrize("seed", range(12))
def test_dequantize(seed):
    tensors, valid, axis, (x, scale, zero) = operands(random.Random(seed), [torch.int8, torch.int16][seed % 2])
    found = evaluate(
        lambda x, s, z: (pypto.dequantize(x, s, DT_FP32, axis), pypto.dequantize(x, s, DT_FP32, axis, z)),
        *tensors,
        valid=valid,
    )
    assert_same(found, (x * scale, (x - zero) * scale))


def nearest(x, magnitudes):
    """Of two magnitudes that are equally near, the first in this order has the even code."""
    ordered = magnitudes[[0, 2, 4, 6, 1, 3, 5, 7]]
    size = x.double().abs().clamp(max=magnitudes[-1])
    return ordered[(size[..., None] - ordered).abs().argmin(-1)].copysign(x)


def mx_by_definition(x, target, mode):
    """The values of the elements and the codes of the scales, along the last axis."""
    blocks = torch.nn.functional.pad(x.double(), [0, -x.shape[-1] % 64]).unflatten(-1, (-1, 32))
    peak, largest = blocks.abs().amax(-1, keepdim=True), 448 if target == DT_FP8E4M3 else 6
    exponent = (
        peak.log2().floor() - math.floor(math.log2(largest)) if mode == ROUND_DOWN else (peak / largest).log2().ceil()
    )
    exponent = exponent.clamp(-127, 127)
    levels = (blocks / exponent.exp2()).clamp(-largest, largest).flatten(-2)[..., : x.shape[-1]]
    values = levels.float().to(torch.float8_e4m3fn) if target == DT_FP8E4M3 else nearest(levels, E2M1)
    return values.float(), (exponent + 127).reshape(*x.shape[:-1], -1, 2).to(torch.uint8)


def quant_mx(x, target, mode, axis=-1, valid=None):
    def function(x):
        elements, scale = pypto.quant_mx(x, target, mode, axis)
        return pypto.cast(elements, DT_FP32 if target == DT_FP8E4M3 else DT_BF16), pypto.view(scale, dtype=DT_UINT8)

    values, codes = evaluate(tiled(function), x, valid=valid)
    return values.float(), codes


@pytest.mark.usefixtures("ascend_950")
@pytest.mark.parametrize("axis", [-1, -2])
@pytest.mark.parametrize("mode", [ROUND_DOWN, ROUND_UP])
@pytest.mark.parametrize(
    ("dtype", "target"), [(dtype, DT_FP8E4M3) for dtype in FLOATS] + [(dtype, DT_FP4_E2M1X2) for dtype in FLOATS[1:]]
)
def test_quant_mx(dtype, target, mode, axis):
    rng = random.Random(f"{dtype}{target}{mode}{axis}")
    outer, outer_valid = shape_and_valid(rng, 0, 1)
    shape, valid = [*outer, 128, 128], [*outer_valid, rng.randint(1, 128), rng.randint(1, 128)]
    x = (sample(rng, shape) * sample(rng, [*outer, 128, 1]).round().clamp(-9, 9).exp2()).to(dtype)
    values, codes = quant_mx(x, target, mode, axis, valid)
    expected_values, expected_codes = mx_by_definition(part(x, valid).transpose(axis, -1), target, mode)
    assert_same(values, expected_values.transpose(axis, -1))
    assert_same(codes, expected_codes.transpose(axis - 1, -2))


@pytest.mark.usefixtures("ascend_950")
@pytest.mark.parametrize(("mode", "of_infinity"), [(ROUND_DOWN, 247), (ROUND_UP, 254)])
def test_quant_mx_at_the_ends_of_the_range(mode, of_infinity):
    peaks = torch.tensor([0, 1e-44, 448 * 2.0**-127, 2.0**-118, 256, 448, 3.4e38])
    peaks = torch.cat([peaks, peaks.nextafter(peaks * 2), peaks.nextafter(peaks / 2)])
    x = peaks[:, None] * torch.linspace(-1, 0.5, 64)
    assert_same(quant_mx(x, DT_FP8E4M3, mode), mx_by_definition(x, DT_FP8E4M3, mode))

    x = torch.ones(64)
    x[0], x[32] = -math.inf, math.nan
    values, codes = quant_mx(x, DT_FP8E4M3, mode)
    assert codes.tolist() == [[of_infinity, 255]]
    assert_same(values, torch.tensor([-448] + [0] * 31 + [math.nan] * 32))


@pytest.mark.usefixtures("ascend_950")
@pytest.mark.parametrize(("kind", "magnitudes"), [(DT_FP4_E2M1X2, E2M1), (pypto.DT_FP4_E1M2X2, E1M2)])
def test_every_bf16_is_cast_to_the_nearest_fp4(kind, magnitudes):
    x = torch.arange(-(2**15), 2**15).to(torch.int16).view(torch.bfloat16)
    x = x[~x.isnan()]
    back = evaluate(lambda x: pypto.cast(pypto.cast(x, kind), DT_BF16), x)
    assert_same(back.view(torch.int16), nearest(x, magnitudes).bfloat16().view(torch.int16))


@pytest.mark.usefixtures("ascend_950")
def test_fp4_lies_in_memory_with_the_first_element_in_the_low_half():
    x = torch.tensor([0.5, -6.0, 3.0, 1.0], dtype=torch.bfloat16)
    assert evaluate(lambda x: pypto.view(pypto.cast(x, DT_FP4_E2M1X2), dtype=DT_UINT8), x).tolist() == [0xF1, 0x25]


@pytest.mark.usefixtures("ascend_950")
def test_an_x2_argument_has_the_shape_of_its_elements_and_uses_half_of_its_bytes():
    @pypto.jit
    def kernel(x: pypto.Tensor([2, 2], DT_BF16), out: pypto.Tensor([2, 2], DT_FP4_E2M1X2)):
        pypto.set_vec_tile_shapes(2, 2)
        out[:] = pypto.cast(x, DT_FP4_E2M1X2)

    out = torch.zeros(2, 2, dtype=torch.uint8)
    kernel(torch.tensor([[0.5, -6.0], [3.0, 1.0]]).bfloat16(), out.view(torch.float4_e2m1fn_x2))
    assert out.tolist() == [[0xF1, 0x25], [0, 0]]


MATRIX, ROWS = ([4, 64], DT_FP32), ([4], DT_FP32)
REJECTED = {
    "uint8 without zero points": ("FC0001", lambda x, s: pypto.quantize(x, s, DT_UINT8, -1), MATRIX, ROWS),
    "int8 with zero points": ("FC0001", lambda x, s: pypto.quantize(x, s, DT_INT8, -1, s), MATRIX, ROWS),
    "scales of the other axis": ("FC0000", lambda x, s: pypto.quantize(x, s, DT_INT8, -2), MATRIX, ROWS),
    "the third axis from the end": ("FC0000", lambda x: pypto.quantize(x, x, DT_INT8, 0), ([2, 2, 8], DT_FP32)),
    "dequantize of floats": ("FC0001", lambda x, s: pypto.dequantize(x, s, DT_FP32, -1), MATRIX, ROWS),
    "fp4 from fp32": ("FC0001", lambda x: pypto.quant_mx(x, DT_FP4_E2M1X2), MATRIX),
    "a row of 128 bytes": ("FC0000", pypto.quant_mx, ([4, 64], DT_BF16)),
    "a narrow tile": ("FC0000", tiled(pypto.quant_mx, [4, 32]), MATRIX),
    "a short column": ("FC0000", lambda x: pypto.quant_mx(x, axis=-2), MATRIX),
}


@pytest.mark.usefixtures("ascend_950")
@pytest.mark.parametrize("case", REJECTED)
def test_rejects(case):
    assert_rejected(*REJECTED[case])


@pytest.mark.usefixtures("ascend_950")
def test_without_performance_mode_rows_and_tiles_may_be_narrow():
    function = tiled(lambda x: pypto.view(pypto.quant_mx(x, performance_mode=False)[1], dtype=DT_UINT8), [1, 16])
    assert evaluate(function, torch.full([1, 64], 256.0).bfloat16()).tolist() == [[[127, 127]]]
