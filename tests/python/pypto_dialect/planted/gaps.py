import pypto
import torch
from kit import FP32, MENDED, Floats, Rows, check


def test_inner_loop_that_stops_short():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(2):
            for j in pypto.loop(3 if MENDED else 2):  # @unwritten-output
                pypto.assemble(pypto.view(x, [4, 8], [i * 4, j * 8]) + 1.0, [i * 4, j * 8], y)  # @related

    x = torch.randn(8, 20)
    check(kernel, [x], x + 1)


def test_outer_loop_that_stops_short():
    @pypto.jit
    def kernel(x: Rows, y: Rows):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop((x.shape[0] + (3 if MENDED else 0)) // 4):  # @unwritten-output
            for j in pypto.loop(2):
                y[i * 4 :, j * 8 :] = pypto.view(x, [4, 8], [i * 4, j * 8]) + 1.0  # @related

    x = torch.randn(10, 16)
    check(kernel, [x], x + 1, torch.zeros_like)


def test_loop_that_starts_late():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(0 if MENDED else 1, 3):  # @unwritten-output
            pypto.assemble(pypto.view(x, [4, 8], [i * 4, 0]) + 1.0, [i * 4, 0], y)

    x = torch.randn(12, 8)
    check(kernel, [x], x + 1)


def test_guard_that_skips_the_tail():
    @pypto.jit
    def kernel(x: Rows, y: Rows):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop((x.shape[0] + 3) // 4):
            if i * 4 + (1 if MENDED else 4) <= x.shape[0]:  # @unwritten-output
                pypto.assemble(pypto.view(x, [4, 8], [i * 4, 0]) + 1.0, [i * 4, 0], y)

    x = torch.randn(10, 8)
    check(kernel, [x], x + 1)


def test_step_that_is_wider_than_the_tile():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for row in pypto.loop(0, 16, 4 if MENDED else 8):  # @related
            pypto.assemble(pypto.view(x, [4, 8], [row, 0]) + 1.0, [row, 0], y)  # @unwritten-output

    x = torch.randn(16, 8)
    check(kernel, [x], x + 1)


def test_valid_shape_that_is_too_short():
    @pypto.jit
    def kernel(x: Rows, y: Rows):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(3):
            rows = (x.shape[0] - i * 4 - (0 if MENDED else 1)).min(4)
            tile = pypto.view(x, [4, 8], [i * 4, 0], valid_shape=[rows, 8])  # @wrong-length
            pypto.assemble(tile * 2.0, [i * 4, 0], y)

    x = torch.randn(11, 8)
    check(kernel, [x], x * 2)


def test_tiles_that_go_to_one_place():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(3):
            pypto.assemble(pypto.view(x, [4, 8], [i * 4, 0]), [i * 4 if MENDED else 0, 0], y)  # @wrong-offset

    x = torch.randn(12, 8)
    check(kernel, [x], x.clone())


def test_assemble_of_a_fixed_size():
    @pypto.jit
    def kernel(y: Rows):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(2):
            valid = [(y.shape[0] - i * 4).min(4), 8] if MENDED else None
            pypto.assemble(pypto.full([4, 8], 1.0, FP32, valid_shape=valid), [i * 4, 0], y)  # @out-of-bounds

    for rows in (8, 6):
        check(kernel, [], torch.ones(rows, 8))
