import pypto
import torch
from kit import MENDED, Floats, Integers, check


def test_assignment_to_the_name():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        if MENDED:
            y[:] = x + 1.0
        else:
            y = x + 1.0  # @unwritten-output

    x = torch.randn(8, 8)
    check(kernel, [x], x + 1)


def test_assignment_that_nothing_compares():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        x = x * 2.0
        if MENDED:
            y.move(x + 1.0)
        else:
            y = x + 1.0  # @unwritten-output

    kernel(torch.randn(8, 8), torch.zeros(8, 8))


def test_assignment_of_another_parameter():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        if MENDED:
            y[:] = x
        else:
            y = x  # @unwritten-output

    x = torch.randn(8, 8)
    check(kernel, [x], x)


def test_assignment_in_a_called_function():
    def exponential(source, result):
        source = source * 2.0
        if MENDED:
            result[:] = pypto.exp(source)
        else:
            result = pypto.exp(source)  # @unwritten-output

    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        exponential(x, y)

    x = torch.randn(8, 8)
    check(kernel, [x], (2 * x).exp(), torch.zeros_like)


def test_augmented_assignment():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        if MENDED:
            y[:] = y + x
        else:
            y += x  # @unwritten-output

    x = torch.randn(4, 8)
    check(kernel, [x], x + 1, torch.ones_like)


def test_assignment_after_a_write():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        square = x * x
        y[:] = square
        if MENDED:
            y[:] = square * 2.0
        else:
            y = square * 2.0  # @unwritten-output

    x = torch.randn(4, 8)
    check(kernel, [x], x * x * 2)


def test_assignment_of_a_tile():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(3):
            tile = pypto.exp(pypto.view(x, [4, 8], [i * 4, 0]))
            if MENDED:
                y[i * 4 :, :] = tile
            else:
                y = tile  # @unwritten-output

    x = torch.randn(12, 8)
    check(kernel, [x], x.exp(), torch.zeros_like)


def test_counter_as_the_offset_of_a_view():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        row = 0
        for i in pypto.loop(4):
            pypto.assemble(pypto.view(x, [4, 8], [i * 4 if MENDED else row, 0]) * 2.0, [i * 4, 0], y)
            row += 4  # @wrong-offset

    x = torch.randn(16, 8)
    check(kernel, [x], x * 2)


def test_counter_that_packs_rows():
    @pypto.jit
    def kernel(x: Floats, lengths: Integers, starts: Integers, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        start = 0
        steps = 0
        for b in pypto.loop(3):
            tile = pypto.view(x, [8, 8], [b * 8, 0], valid_shape=[lengths[b], 8])
            pypto.assemble(tile, [starts[b] if MENDED else start, 0], y)
            steps = steps + 1
            start = start + lengths[b]  # @wrong-offset

    x = torch.randn(24, 8)
    lengths, starts = torch.tensor([[3, 8, 5], [0, 3, 11]], dtype=torch.int32)
    check(kernel, [x, lengths, starts], torch.cat([x[:3], x[8:21]]))
