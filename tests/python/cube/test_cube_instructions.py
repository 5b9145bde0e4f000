"""What the cube core's calls compute, against NumPy. The factors are small integers, so that each sum is exact."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from tileprobe import ascendc

TYPES = {"fp16": np.float16, "bf16": ml_dtypes.bfloat16, "fp32": np.float32, "int8": np.int8, "int4": np.int8}
COLUMNS, ROWS, SPARSE, FILTER = range(4)
F322F16, F322BF16, DEQF16, VDEQF16, REQ8 = 1, 2, 3, 4, 7
FIELDS = ["type", "m", "n", "k", "right", "has_bias", "hf32", "mode", "relu", "to_rows", "is_atomic"]
CASE = np.dtype([(name, "u4") for name in (*FIELDS, "height", "width", "stride")] + [("factor", "u8")])


@pytest.fixture(scope="module")
def module():
    return ascendc.compile(Path(__file__).with_name("instructions.cpp"))


@pytest.fixture(autouse=True)
def no_check_speaks_up(capfd):
    yield
    assert capfd.readouterr().err == ""


def draw(*shape, most=7):
    return np.random.default_rng(shape).integers(-most, most + 1, shape)


def stored(matrix, kind):
    matrix = np.ascontiguousarray(matrix).astype(TYPES[kind])
    return matrix[:, ::2] & 15 | matrix[:, 1::2] << 4 if kind == "int4" else matrix


def multiply(module, kind, a, b, out=None, extra=None, **fields):
    """`b` is [k, n]. `out` is the result's type, or what it holds before."""
    fields = {"type": list(TYPES).index(kind), "m": len(a), "k": a.shape[1], "n": b.shape[1], "to_rows": 1} | fields
    case = np.array(tuple(fields.get(name, 0) for name in CASE.names), CASE)
    if not isinstance(out, np.ndarray):
        out = np.zeros((fields["m"], fields["n"]), out or (np.int32 if "int" in kind else np.float32))
    module.multiply[1](stored(a, kind), stored(b if case["right"] == ROWS else b.T, kind), extra, out, case.tobytes())
    return out


def word_of(scale, offset=0):
    return np.asarray(scale, np.float32).view(np.uint32).astype(np.uint64) | np.uint64((offset & 511) << 37 | 1 << 46)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(("m", "k", "n"), [(32, 128, 48), (30, 70, 40), (1, 512, 24)])
def test_a_product_of_whole_fractals_of_ragged_ones_and_of_one_row(module, kind, m, k, n):
    a, b = draw(m, k), draw(k, n)
    np.testing.assert_array_equal(multiply(module, kind, a, b), a @ b)


@pytest.mark.parametrize("kind", TYPES)
def test_the_right_factor_is_transposed_on_its_way_into_l0b(module, kind):
    a, b = draw(16, 64), draw(64, 128)
    np.testing.assert_array_equal(multiply(module, kind, a, b, right=ROWS), a @ b)


@pytest.mark.parametrize(("kind", "dtype"), [("fp16", np.float32), ("int8", np.int32)])
def test_sums_start_from_the_bias(module, kind, dtype):
    a, b, bias = draw(20, 32), draw(32, 48), draw(48, most=999)
    np.testing.assert_array_equal(multiply(module, kind, a, b, extra=bias.astype(dtype), has_bias=1), a @ b + bias)


def test_hf32_keeps_11_bits_of_the_fraction(module):
    a = np.random.default_rng(0).uniform(1, 2, (16, 16)).astype(np.float32)
    np.testing.assert_array_equal(multiply(module, "fp32", a, np.eye(16)), a)
    np.testing.assert_array_equal(multiply(module, "fp32", a, np.eye(16), hf32=1), np.rint(a * 2048) / 2048)


def test_two_weights_in_four_are_kept(module):
    a, kept = draw(16, 64), draw(32, 16)
    places = np.sort(np.random.default_rng(0).random((16, 4, 16)).argsort(1)[:, :2], 1)  # [group, 2, n]
    b = np.zeros((16, 4, 16), int)
    np.put_along_axis(b, places, kept.reshape(16, 2, 16), 1)
    codes = (places - [[0], [1]]).reshape(32, 16).T.reshape(-1, 4)
    indices = (codes << [0, 2, 4, 6]).sum(1).astype(np.uint8)
    np.testing.assert_array_equal(multiply(module, "int8", a, kept, extra=indices, right=SPARSE), a @ b.reshape(64, 16))


@pytest.mark.parametrize("stride", [1, 2])
def test_windows_of_an_image_make_a_convolution(module, stride):
    image, weights = draw(4, 8, 32), draw(3, 3, 32, 16)
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))[::stride, ::stride]
    expected = np.einsum("yxcij,ijcn->yxn", windows, weights).reshape(-1, 16)
    b = weights.reshape(9, 2, 16, 16).swapaxes(0, 1).reshape(288, 16)  # By group of 16 channels, then by tap.
    sizes = {"m": len(expected), "k": 288, "height": 4, "width": 8, "stride": stride}
    np.testing.assert_array_equal(multiply(module, "fp16", image.reshape(32, 32), b, right=FILTER, **sizes), expected)


@pytest.mark.parametrize(("mode", "dtype"), [(F322F16, np.float16), (F322BF16, ml_dtypes.bfloat16)])
def test_fixpipe_applies_relu_and_rounds_to_even(module, mode, dtype):
    a, b = draw(24, 64, most=40), draw(64, 40, most=40)
    expected = np.maximum(a @ b, 0).astype(np.float32).astype(dtype)
    assert multiply(module, "fp16", a, b, dtype, mode=mode, relu=1).tobytes() == expected.tobytes()


def test_fixpipe_scales_by_one_factor_or_by_one_for_each_column(module):
    a, b, scales = draw(24, 64), draw(64, 32), draw(32) / 8
    one = multiply(module, "int8", a, b, np.float16, mode=DEQF16, factor=word_of(0.375))
    np.testing.assert_array_equal(one, (a @ b * 0.375).astype(np.float16))
    each = multiply(module, "int8", a, b, np.float16, word_of(scales), mode=VDEQF16)
    np.testing.assert_array_equal(each, (a @ b * scales).astype(np.float16))


def test_fixpipe_requantises_with_an_offset_and_saturates(module):
    a, b = draw(24, 64), draw(64, 32)
    result = multiply(module, "int8", a, b, np.int8, mode=REQ8, factor=word_of(0.5, -9))
    np.testing.assert_array_equal(result, np.clip(np.rint(a @ b / 2) - 9, -128, 127))


def test_fixpipe_may_keep_the_columns_of_fractals(module):
    a, b = draw(24, 32), draw(32, 48)
    result = multiply(module, "fp16", a, b, to_rows=0)
    np.testing.assert_array_equal(result.reshape(3, 24, 16), (a @ b).reshape(24, 3, 16).swapaxes(0, 1))


def test_fixpipe_adds_in_atomic_mode(module):
    a, b, before = draw(24, 32), draw(32, 48), draw(24, 48)
    result = multiply(module, "fp16", a, b, before.astype(np.float32), is_atomic=1)
    np.testing.assert_array_equal(result, before + a @ b)


def test_the_copy_to_nz_zeroes_the_rest_of_a_block_and_leaves_the_rows_below(module):
    x, y = draw(2, 6, 24, most=99).astype(np.float16), np.zeros((2, 2, 8, 16), np.float16)
    module.to_nz[1](x, y)
    expected = np.full((2, 8, 32), 7)
    expected[:, :5] = np.pad(x[:, :5, :20], [(0, 0), (0, 0), (0, 12)])
    np.testing.assert_array_equal(y, expected.reshape(2, 8, 2, 16).swapaxes(1, 2))


def test_the_copy_from_nz_writes_rows(module):
    x, y = draw(3, 8, 16, most=99).astype(np.float16), np.zeros((8, 64), np.float16)
    module.from_nz[1](x, y)
    np.testing.assert_array_equal(y, np.pad(x.swapaxes(0, 1).reshape(8, 48), [(0, 0), (0, 16)]))
