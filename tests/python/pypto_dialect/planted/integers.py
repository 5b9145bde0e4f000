import pypto
import torch
from kit import INT32, MENDED, Floats, Integers, check


def test_quantisation_that_wraps():
    @pypto.jit
    def kernel(x: Floats, y: pypto.Tensor([], pypto.DT_INT8)):
        pypto.set_vec_tile_shapes(8, 32)
        levels = pypto.cast(pypto.cast(x * 100.0, INT32, pypto.CastMode.CAST_RINT), pypto.DT_FP16)
        saturation = pypto.SaturationMode.ON if MENDED else pypto.SaturationMode.OFF
        y[:] = pypto.cast(levels, pypto.DT_INT8, satmode=saturation)  # @overflow

    x = torch.randn(4, 32)
    check(kernel, [x], (x * 100).round().clamp(-128, 127).to(torch.int8))


def test_quantisation_that_is_compared_by_hand():
    @pypto.jit
    def kernel(x: Floats, y: pypto.Tensor([], pypto.DT_INT8)):
        pypto.set_vec_tile_shapes(8, 32)
        scaled = pypto.clip(x * 100.0, -128.0, 127.0) if MENDED else x * 100.0
        y[:] = pypto.cast(pypto.cast(scaled, pypto.DT_FP16), pypto.DT_INT8, pypto.CastMode.CAST_RINT)  # @overflow

    x, y = torch.randn(64, 32), torch.empty(64, 32, dtype=torch.int8)
    kernel(x, y)
    golden = (x * 100).round().clamp(-128, 127).to(torch.int8)
    assert (y.int() - golden.int()).abs().max() <= 1


def test_remainder_of_large_integers():
    @pypto.jit
    def kernel(x: Integers, y: Integers):
        pypto.set_vec_tile_shapes(8, 8)
        y[:] = pypto.remainder(x, 1000)  # @low-precision

    x = torch.randint(2**23, 2**24 if MENDED else 2**30, (4, 8), dtype=torch.int32)
    check(kernel, [x], x % 1000)


def test_quotient_of_large_integers():
    @pypto.jit
    def kernel(x: Integers, divisors: Integers, y: Integers):
        pypto.set_vec_tile_shapes(8, 8)
        quotient = pypto.div(x, divisors)  # @low-precision
        y[:] = pypto.cast(quotient, INT32)

    quotients = torch.randint(2**20, 2**21 if MENDED else 2**27, (4, 8), dtype=torch.int32)
    divisors = torch.randint(3, 8, (4, 8), dtype=torch.int32)
    out = torch.empty_like(quotients)
    kernel(quotients * divisors, divisors, out)
    assert torch.equal(out, quotients)


def test_index_select_on_a_cut_view():
    @pypto.jit
    def kernel(x: Floats, rows: Integers, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        y[:] = pypto.index_select(pypto.view(x, [16 if MENDED else 8, 8], [0, 0]), 0, rows)  # @out-of-bounds

    x, rows = torch.randn(16, 8), torch.tensor([1, 12, 7, 15], dtype=torch.int32)
    check(kernel, [x, rows], x[rows])


def test_concat_of_one_tensor():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        y[:] = x * 1.0 if MENDED else pypto.concat([x], 0)  # @note:api-misuse

    x = torch.randn(4, 8)
    check(kernel, [x], x.clone())


def test_cast_to_the_same_type():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        y[:] = (x if MENDED else pypto.cast(x, pypto.DT_FP32)) * 2.0  # @note:api-misuse

    x = torch.randn(4, 8)
    check(kernel, [x], x * 2)
