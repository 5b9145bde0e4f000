import pypto
import torch
from kit import FP32, MENDED, Floats, Rows, check


def test_declared_accumulator():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        total = pypto.full([4, 8], 0.0, FP32) if MENDED else pypto.tensor([4, 8], FP32)  # @related
        for i in pypto.loop(3):
            total[:] = total + pypto.view(x, [4, 8], [i * 4, 0])  # @uninitialized
        y[:] = total

    x = torch.randn(12, 8)
    check(kernel, [x], x.view(3, 4, 8).sum(0))


def test_temporary_that_is_written_in_part():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        staged = pypto.tensor([12, 8], FP32)  # @related
        for i in pypto.loop(3 if MENDED else 2):
            pypto.assemble(pypto.view(x, [4, 8], [i * 4, 0]), [i * 4, 0], staged)
        y[:] = pypto.amax(staged, 0, keepdim=True)  # @uninitialized

    x = torch.randn(12, 8)
    check(kernel, [x], x.amax(0, keepdim=True))


def test_atomic_add_into_a_declared_tensor():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        total = pypto.full([4, 8], 0.0, FP32) if MENDED else pypto.tensor([4, 8], FP32)
        for i in pypto.loop(3):
            pypto.atomic_add(pypto.view(x, [4, 8], [i * 4, 0]), [0, 0], total)  # @uninitialized
        y[:] = total * 2.0

    x = torch.randn(12, 8)
    check(kernel, [x], x.view(3, 4, 8).sum(0) * 2)


def test_atomic_add_into_empty_memory():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(3, parallel=True):
            pypto.atomic_add(pypto.view(x, [4, 8], [i * 4, 0]), [0, 0], y)  # @uninitialized

    x = torch.randn(12, 8)
    check(kernel, [x], x.view(3, 4, 8).sum(0), torch.zeros_like if MENDED else None)


def test_sum_into_a_copy_of_empty_memory():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        pypto.atomic_add(x * 2.0, [0, 0], y)  # @uninitialized

    x, y = torch.randn(4, 8), (torch.zeros(4, 8) if MENDED else torch.empty(4, 8)).npu()
    kernel(x.npu(), y)
    assert torch.allclose(y.cpu(), x * 2)


def test_garbage_from_an_earlier_launch():
    @pypto.jit
    def first(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        y[:] = x + (pypto.full([4, 8], 0.0, FP32) if MENDED else pypto.tensor([4, 8], FP32))  # @uninitialized

    @pypto.jit
    def second(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        y[:] = x * 3.0

    x, between = torch.randn(4, 8), torch.empty(4, 8)
    first(x, between)
    check(second, [between], x * 3)


def test_reshape_of_a_tail():
    @pypto.jit
    def kernel(x: Rows, y: Floats):
        pypto.set_vec_tile_shapes(8, 64)
        tile = pypto.view(x, [8, 8], [0, 0])  # @related
        flat = pypto.reshape(tile, [1, 64], valid_shape=[1, x.shape[0] * 8] if MENDED else None)  # @padding
        y[:] = pypto.sum(flat, 1, keepdim=True)

    x = torch.randn(5, 8)
    check(kernel, [x], x.sum().view(1, 1))


def test_operands_of_unequal_valid_shapes():
    @pypto.jit
    def kernel(x: Rows, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        ones = pypto.full([8, 8], 1.0, FP32)
        tile = pypto.view(x, [8, 8], [0, 0])
        shifted = tile + ones if MENDED else ones + tile  # @padding
        y[:] = pypto.sum(shifted, 0, keepdim=True)

    x = torch.randn(5, 8)
    check(kernel, [x], (x + 1).sum(0, keepdim=True))


def test_view_of_a_fixed_size():
    @pypto.jit
    def kernel(x: Rows, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        tile = pypto.view(x, [8, 8], [0, 0], valid_shape=[x.shape[0] if MENDED else 8, 8])  # @out-of-bounds
        y[:] = pypto.sum(tile, 0, keepdim=True)

    for rows in (8, 6):
        x = torch.randn(rows, 8)
        check(kernel, [x], x.sum(0, keepdim=True))


def test_logarithm_of_a_negative_number():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        logarithm = pypto.log(pypto.abs(x) if MENDED else x)  # @domain
        y[:] = logarithm * 2.0

    x = torch.randn(4, 8)
    check(kernel, [x], x.abs().log() * 2)


def test_square_that_overflows():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 16)
        narrow = x if MENDED else pypto.cast(x, pypto.DT_FP16)
        y[:] = pypto.cast(narrow * narrow, FP32)  # @overflow

    x = torch.full((2, 16), 512.0)
    check(kernel, [x], x * x)
