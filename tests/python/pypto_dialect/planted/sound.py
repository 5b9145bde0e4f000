"""Kernels that come close to a mistake, and are right."""

import pypto
import torch
from kit import FP32, Floats, Integers, Rows, check


def test_arithmetic_on_padding_that_is_cut_off_again():
    @pypto.jit
    def kernel(x: Rows, y: Rows):
        pypto.set_vec_tile_shapes(8, 64)
        flat = pypto.log(pypto.abs(pypto.reshape(pypto.view(x, [8, 8], [0, 0]), [1, 64])))
        pypto.assemble(pypto.reshape(flat, [8, 8], valid_shape=[x.shape[0], 8]), [0, 0], y)

    x = torch.randn(5, 8)
    check(kernel, [x], x.abs().log())


def test_reshape_of_just_the_valid_elements():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 64)
        flat = pypto.reshape(pypto.view(x, [8, 8], [0, 0]), [1, 64], valid_shape=[1, 15])
        pypto.assemble(flat + 1.0, [0, 0], y)

    x = torch.randn(5, 3)
    check(kernel, [x], x.view(1, 15) + 1)


def test_padding_that_a_mask_hides():
    @pypto.jit
    def kernel(x: Rows, keep: pypto.Tensor([], pypto.DT_BOOL), y: Floats):
        pypto.set_vec_tile_shapes(8, 64)
        scores = pypto.where(keep, pypto.reshape(pypto.view(x, [8, 8], [0, 0]), [1, 64]), float("-inf"))
        y[:] = pypto.softmax(scores, -1)

    x = torch.randn(5, 8)
    golden = torch.cat([x.flatten().softmax(0), torch.zeros(24)])[None]
    check(kernel, [x, torch.arange(64)[None] < 40], golden)


def test_spare_room():
    @pypto.jit
    def kernel(x: Rows, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        pypto.assemble(pypto.full([8, 8], 1.0, FP32) + pypto.view(x, [8, 8], [0, 0]), [0, 0], y)

    x, y = torch.randn(5, 8), torch.empty(16, 8)
    kernel(x, y)
    torch.testing.assert_close(y[:5], x + 1)


def test_independent_iterations_with_a_state_of_their_own():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        state = pypto.tensor([1, 8], FP32)
        for b in pypto.loop(3, parallel=True):
            for t in pypto.loop(4):
                row = pypto.view(x, [1, 8], [b * 4 + t, 0])
                if pypto.is_loop_begin(t):
                    state[:] = row
                else:
                    state[:] = state + row
                pypto.assemble(state, [b, 0], y)

    x = torch.randn(12, 8)
    check(kernel, [x], x.view(3, 4, 8).sum(1))


def test_parallel_assembles_side_by_side():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for j in pypto.loop(3, parallel=True):
            pypto.assemble(pypto.view(x, [4, 8], [0, j * 8]) * 2.0, [0, j * 8], y, parallel=True)

    x = torch.randn(4, 24)
    check(kernel, [x], x * 2)


def test_a_new_name_for_an_input_and_a_wrap_that_is_meant():
    @pypto.jit
    def kernel(x: Integers, y: pypto.Tensor([], pypto.DT_INT16)):
        pypto.set_vec_tile_shapes(8, 16)
        x = x * 3
        y[:] = pypto.cast(x, pypto.DT_INT16)

    x = torch.randint(2**20, (4, 16), dtype=torch.int32)
    check(kernel, [x], (x * 3).to(torch.int16))
