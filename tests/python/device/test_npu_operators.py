"""The vendor's operators against their documented formulas, written out in NumPy."""

import numpy as np
import pytest
import torch

from tileprobe import torch_npu


def draw(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def npu(array):
    return torch.from_numpy(np.asarray(array)).npu()


def close(actual, expected):
    assert actual.is_npu
    np.testing.assert_allclose(actual.cpu().numpy(), expected, rtol=1e-5, atol=1e-5)


def test_norms_and_activations():
    x, gamma = draw(3, 8), draw(8)
    reciprocal = 1 / np.sqrt((x * x).mean(-1, keepdims=True) + 0.1)
    for result in (
        torch_npu.npu_rms_norm(npu(x), npu(gamma), 0.1),
        torch_npu.npu_add_rms_norm(npu(x / 2), npu(x / 2), npu(gamma), 0.1),
    ):
        close(result[0], x * reciprocal * gamma)
        close(result[1], reciprocal)
    close(torch_npu.npu_swiglu(npu(x)), x[:, :4] / (1 + np.exp(-x[:, :4])) * x[:, 4:])


@pytest.mark.parametrize(
    ("mode", "real", "imaginary"), [("half", slice(4), slice(4, 8)), ("interleave", slice(0, 8, 2), slice(1, 8, 2))]
)
def test_rotary_mul_turns_complex_numbers(mode, real, imaginary):
    x, turn = draw(3, 8), draw(3, 4)
    angles, expected = np.empty_like(x), np.empty_like(x)
    angles[:, real] = angles[:, imaginary] = turn
    turned = (x[:, real] + 1j * x[:, imaginary]) * np.exp(1j * turn)
    expected[:, real], expected[:, imaginary] = turned.real, turned.imag
    close(torch_npu.npu_rotary_mul(npu(x), npu(np.cos(angles)), npu(np.sin(angles)), mode), expected)


def test_quantize():
    x, scale, zero = 90 * draw(4, 6), draw(6), draw(6, seed=1)
    close(
        torch_npu.npu_quantize(npu(x), npu(scale), npu(zero), torch.qint8, -1, False),
        np.rint(x * scale + zero).clip(-128, 127),
    )
    close(
        torch_npu.npu_quantize(npu(x.T), npu(scale), None, torch.quint8, 0), np.rint(x.T / scale[:, None]).clip(0, 255)
    )


def test_dynamic_quant():
    x, smooth = draw(5, 8), draw(2, 8)
    x[4] = 0
    values, scale = torch_npu.npu_dynamic_quant(npu(x), smooth_scales=npu(smooth), group_index=npu([2, 5]))
    smoothed = x * smooth[[0, 0, 1, 1, 1]]
    expected = np.abs(smoothed).max(-1) / 127
    close(scale, expected)
    close(values, np.rint(smoothed / np.maximum(expected, 1e-30)[:, None]))
    packed, _ = torch_npu.npu_dynamic_quant(npu([[1.0, 2, 3, 4, 5, 6, 7, -1]]), dst_type=torch.quint4x2)
    assert packed.item() % 2**32 == 0xF7654321


def test_hifloat8():
    codes = torch_npu.npu_dtype_cast(npu([1.0, 1.0625, -32768, 0]), torch_npu.hifloat8)
    assert codes.dtype == torch.uint8
    close(torch_npu.npu_dtype_cast(codes, torch.float32, input_dtype=torch_npu.hifloat8), [1, 1.125, -32768, 0])


def test_trans_quant_param():
    scale = npu(np.array([0x3F801800, 0xBF800000], np.uint32).view(np.float32))
    assert torch_npu.npu_trans_quant_param(scale).tolist() == [0x4000_3F800000, 0x4000_BF800000]
    assert torch_npu.npu_trans_quant_param(scale, npu([-1.0, 999]), 1).tolist() == [0x7FE0_3F802000, 0x5FE0_BF800000]


def test_quant_matmul():
    a, b = ((20 * draw(*shape)).astype(np.int8) for shape in ((3, 16), (16, 4)))
    product = a.astype(np.int64) @ b
    scale, rows, bias = draw(4), draw(3), np.arange(4, dtype=np.int32)

    def run(scale, **keywords):
        return torch_npu.npu_quant_matmul(npu(a), npu(b), scale, **keywords)

    close(run(npu(scale), bias=npu(bias), output_dtype=torch.int32), product + bias)
    close(
        run(npu(scale), pertoken_scale=npu(rows), bias=npu(scale), output_dtype=torch.float32),
        product * scale * rows[:, None] + scale,
    )
    packed = torch_npu.npu_trans_quant_param(npu([-0.125]), npu([-3.0]))
    close(run(packed, bias=npu(bias)), np.rint((product + bias) / -8 - 3).clip(-128, 127))


def test_quant_matmul_of_int4_and_of_mx_groups():
    ones, minus_ones = npu(np.full((2, 1), 0x11111111, np.int32)), npu(np.full((8, 1), -1, np.int32))
    close(torch_npu.npu_quant_matmul(ones, minus_ones, npu([1.0])), np.full((2, 8), -8))
    a, b, left, right = draw(2, 128), draw(128, 3), draw(2, 2, 2), draw(2, 3, 2)
    groups = [(slice(32 * g, 32 * g + 32), left[:, g // 2, g % 2, None] * right[g // 2, :, g % 2]) for g in range(4)]
    result = torch_npu.npu_quant_matmul(
        npu(a), npu(b), npu(right), pertoken_scale=npu(left), group_sizes=[1, 1, 32], output_dtype=torch.float32
    )
    close(result, sum(a[:, k] @ b[k] * factor for k, factor in groups))
