import pypto
import torch
from kit import FP32, MENDED, Floats, check


def test_running_sum_through_the_output():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for _ in pypto.loop(1):
            pypto.assemble(pypto.view(x, [1, 8], [0, 0]), [0, 0], y)
        for i in pypto.loop(1, 4, parallel=not MENDED):  # @related
            before = pypto.view(y, [1, 8], [i - 1, 0]) + pypto.view(x, [1, 8], [i, 0])  # @related
            for _ in pypto.loop(1):
                pypto.assemble(before, [i, 0], y)  # @core-overlap

    x = torch.randn(4, 8)
    check(kernel, [x], x.cumsum(0))


def test_accumulator_of_a_parallel_loop():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        total = pypto.full([1, 8], 0.0, FP32)
        for i in pypto.loop(4, parallel=not MENDED):
            total[:] = total + pypto.view(x, [1, 8], [i, 0])  # @core-overlap
        y[:] = total

    x = torch.randn(4, 8)
    check(kernel, [x], x.sum(0, keepdim=True))


def test_write_over_what_another_iteration_reads():
    @pypto.jit
    def kernel(y: Floats, saved: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(3, parallel=not MENDED):
            pypto.assemble(pypto.view(y, [1, 8], [i + 1, 0]), [i, 0], saved)  # @related
            pypto.assemble(pypto.full([1, 8], 0.0, FP32), [i, 0], y)  # @core-overlap

    y = torch.randn(4, 8)
    check(kernel, [y], y[1:].clone())


def test_parallel_assembles_that_overlap():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for _ in pypto.loop(1):
            pypto.assemble(pypto.view(x, [6, 8], [0, 0]), [0, 0], y, parallel=not MENDED)  # @related
        for _ in pypto.loop(1):
            pypto.assemble(pypto.view(x, [4, 8], [4, 0]) * 2.0, [4, 0], y, parallel=not MENDED)  # @core-overlap

    x = torch.randn(8, 8)
    check(kernel, [x], torch.cat([x[:4], x[4:] * 2]))


def test_temporary_between_inner_loops():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(2):
            staged = pypto.tensor([4, 8], FP32)
            for j in pypto.loop(4):
                pypto.assemble(pypto.view(x, [1, 8], [i * 4 + j, 0]) * 2.0, [j, 0], staged)
            for j in pypto.loop(4, submit_before_loop=MENDED):  # @note:core-overlap
                pypto.assemble(pypto.view(staged, [1, 8], [j, 0]) + 1.0, [i * 4 + j, 0], y)

    x = torch.randn(8, 8)
    check(kernel, [x], x * 2 + 1)
