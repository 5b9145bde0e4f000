"""Mistakes that show only in a later launch, in the test's own code, or in the reference."""

import pypto
import torch
from kit import FP32, MENDED, Floats, check, inputs


def test_a_short_loop_whose_gap_the_next_kernel_reads():
    @pypto.jit
    def first(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        for i in pypto.loop(3 if MENDED else 2):  # @unwritten-output
            pypto.assemble(pypto.view(x, [8, 32], [i * 8, 0]) * 2.0, [i * 8, 0], y)

    @pypto.jit
    def second(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        y[:] = x + 1.0  # @related

    (x,) = inputs((24, 32))
    between = torch.empty_like(x)
    first(x, between)
    check(second, [between], 2 * x + 1)


def test_a_short_loop_whose_gap_the_test_averages():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        for i in pypto.loop(3 if MENDED else 2):  # @unwritten-output
            pypto.assemble(pypto.abs(pypto.view(x, [8, 32], [i * 8, 0])), [i * 8, 0], y)

    (x,) = inputs((24, 32))
    y = torch.empty_like(x)
    kernel(x, y)
    torch.testing.assert_close(y.mean(), x.abs().mean())


def test_a_golden_that_no_variable_holds():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        y[:] = pypto.tanh(x) * (3.0 if MENDED else 2.0)  # @formula

    (x,) = inputs((8, 32))
    y = torch.empty_like(x)
    kernel(x, y)
    if (y - 3 * x.tanh()).abs().max() > 1e-4:
        raise AssertionError("too far")


def test_a_reference_that_divides_zero_by_zero():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        y[:] = x / (pypto.abs(x) + 1e-12)

    (x,) = inputs((8, 32))
    x[3] = 0
    check(kernel, [x], x / (x.abs() + 1e-12 if MENDED else x.abs()))  # @wrong-golden


def test_a_transposed_tile_of_a_longer_product():
    @pypto.jit
    def kernel(a: Floats, b: Floats, y: Floats):
        pypto.set_cube_tile_shapes([16, 16], [16, 16], [16, 16])
        pypto.set_vec_tile_shapes(16, 16)
        total = pypto.full([16, 16], 0.0, FP32)
        for k in pypto.loop(2):
            left = pypto.view(a, [16, 16], [0, k * 16])
            right = pypto.view(b, [16, 16], [k * 16, 0])
            total[:] = total + pypto.matmul(left, right, FP32, b_trans=not MENDED)  # @formula
        y[:] = total

    a, b = inputs((16, 32), (32, 16))
    check(kernel, [a, b], a @ b)


def test_a_view_that_ignores_its_loop_and_so_overruns_the_output():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        for i in pypto.loop(3):
            rows = pypto.view(x, [8, 32], [i * 8 if MENDED else 0, 0])  # @wrong-offset
            pypto.assemble(rows * 2.0, [i * 8, 0], y)  # @related

    (x,) = inputs((21, 32))
    check(kernel, [x], 2 * x)


def test_a_short_loop_over_windows_that_overlap():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(1, 32)
        for start in pypto.loop(6):
            total = pypto.full([1, 32], 0.0, FP32)
            for tap in pypto.loop(4 if MENDED else 3):  # @related
                total[:] = total + pypto.view(x, [1, 32], [start + tap, 0])  # @wrong-length
            pypto.assemble(pypto.tanh(total), [start, 0], y)

    (x,) = inputs((9, 32))
    check(kernel, [x], x.unfold(0, 4, 1).sum(-1).tanh())
