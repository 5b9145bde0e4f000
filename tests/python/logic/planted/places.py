import pypto
import torch
from kit import MENDED, Floats, as_data, check, inputs


def test_a_view_at_the_wrong_offset():
    @pypto.jit
    def kernel(x: Floats, scale: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        for i in pypto.loop(4):
            rows = pypto.view(x, [8, 32], [i * 8, 0])
            factors = pypto.view(scale, [8, 1], [i * 8 if MENDED else i, 0])  # @wrong-offset
            pypto.assemble(rows * factors, [i * 8, 0], y)

    x, scale = inputs((32, 32), (32, 1))
    check(kernel, [x, scale], x * scale)


def test_a_view_at_the_wrong_offset_when_the_golden_is_data():
    @pypto.jit
    def kernel(x: Floats, scale: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        for i in pypto.loop(4):
            rows = pypto.view(x, [8, 32], [i * 8, 0])
            factors = pypto.view(scale, [8, 32], [i * 8 if MENDED else i * 4, 0])  # @wrong-offset
            pypto.assemble(rows * factors, [i * 8, 0], y)

    x, scale = inputs((32, 32), (32, 32))
    check(kernel, [x, scale], as_data(x.double() * scale))


def test_tiles_stored_in_the_wrong_order():
    @pypto.jit
    def kernel(x: Floats, z: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        for i in pypto.loop(4):
            total = pypto.view(x, [8, 32], [i * 8, 0]) + pypto.view(z, [8, 32], [i * 8, 0])
            pypto.assemble(total, [i * 8 if MENDED else 24 - i * 8, 0], y)  # @wrong-offset

    x, z = inputs((32, 32), (32, 32))
    check(kernel, [x, z], x + z)


def test_a_view_that_is_too_narrow():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        rows = pypto.view(x, [8, 32 if MENDED else 24], [0, 0])  # @wrong-length
        y[:] = pypto.sum(rows * rows, -1, keepdim=True)

    (x,) = inputs((8, 32))
    check(kernel, [x], x.square().sum(-1, keepdim=True))


def test_tensors_passed_the_wrong_way_round():
    @pypto.jit
    def kernel(x: Floats, gain: Floats, shift: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        y[:] = x * gain + shift

    x, gain, shift, y = inputs((8, 32), (1, 32), (1, 32), (8, 32))
    kernel(x, *((gain, shift) if MENDED else (shift, gain)), y)  # @argument-mismatch
    torch.testing.assert_close(y, x * gain + shift)


def test_a_sum_that_is_left_from_the_last_launch():
    @pypto.jit
    def kernel(x: Floats, total: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        total[:] = total + pypto.sum(x, 0, keepdim=True)  # @stale-state

    first, second = inputs((8, 32), (8, 32))
    total = torch.zeros(1, 32)
    kernel(first, total)
    if MENDED:
        total.zero_()
    kernel(second, total)
    torch.testing.assert_close(total, second.sum(0, keepdim=True))


def test_a_reference_that_reads_the_output():
    @pypto.jit
    def kernel(x: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        x[:] = x * 3.0 + 1.0

    (x,) = inputs((8, 32))
    before = x.clone() if MENDED else x
    kernel(x)  # @related
    golden = before * 3 + 1  # @wrong-golden
    torch.testing.assert_close(x, golden)
