"""Mistakes that change a shape or a place, so that a check trips at another line."""

import pypto
import torch
from kit import MENDED, Floats, check, inputs


def test_an_operand_of_another_shape_leaves_the_output_unwritten():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        rows = pypto.view(x, [8, 32], [0, 0])
        peak = pypto.amax(rows, -1, keepdim=True)
        grown = pypto.exp(rows - peak)
        halved = (grown if MENDED else peak) * 0.5  # @formula
        pypto.assemble(halved, [0, 0], y)  # @related

    (x,) = inputs((8, 32))
    check(kernel, [x], (x - x.amax(1, keepdim=True)).exp() / 2)


def test_a_sum_over_the_wrong_axis_leaves_the_tensor():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        total = pypto.sum(x * x, 0 if MENDED else 1, keepdim=True)  # @formula
        pypto.assemble(total + 1.0, [0, 0], y)  # @related

    (x,) = inputs((8, 32))
    check(kernel, [x], x.square().sum(0, keepdim=True) + 1)


def test_a_softmax_over_the_wrong_axis():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        scaled = x * 2.0
        weights = pypto.softmax(scaled, -1 if MENDED else 0)  # @formula
        y[:] = weights * 3.0

    (x,) = inputs((8, 32))
    check(kernel, [x], (2 * x).softmax(-1) * 3)


def test_a_view_that_stands_still_in_both_of_two_launches():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        for i in pypto.loop(3):
            rows = pypto.view(x, [8, 32], [i * 8 if MENDED else 0, 0])  # @wrong-offset
            pypto.assemble(rows * 2.0, [i * 8, 0], y)  # @related

    (x,) = inputs((21, 32))
    between, y = torch.zeros_like(x), torch.zeros_like(x)
    kernel(x, between)
    kernel(between + 1, y)
    torch.testing.assert_close(y.sum(1), (4 * x + 2).sum(1), rtol=1e-4, atol=1e-4)
