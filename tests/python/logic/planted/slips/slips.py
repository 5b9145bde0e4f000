"""Mistakes that no single changed op undoes, that only one value shows, or that a test by hand must reveal."""

import pypto
import pypto.language as pl
import torch
from kit import FP32, MENDED, Floats, check, inputs
from pypto.runtime import RunConfig

Halves = pypto.Tensor([], pypto.DT_FP16)


def test_a_sign_that_changes_what_binds_first():
    @pypto.jit
    def kernel(x: Floats, z: Floats, w: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        y[:] = x - z * w if MENDED else x - z + w  # @formula

    x, z, w = inputs(*[(8, 32)] * 3)
    check(kernel, [x, z, w], torch.addcmul(x, z, w, value=-1))


def test_two_steps_in_the_wrong_order():
    @pypto.jit
    def kernel(x: Floats, z: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        first = x + z if MENDED else pypto.minimum(x, 0.5)  # @formula
        y[:] = pypto.minimum(first, 0.5) if MENDED else first + z  # @related

    x, z = inputs((8, 32), (8, 32))
    check(kernel, [x, z], (x + z).clamp(max=0.5))


def test_a_number_that_is_divided_by_a_tensor():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        total = pypto.sum(x, 1, keepdim=True)
        mean = total / 32.0 if MENDED else 32.0 / total  # @formula
        y[:] = x * mean

    (x,) = inputs((8, 32))
    check(kernel, [x], (x * x.sum(1, keepdim=True)) / 32)


def test_an_accumulator_that_changes_its_shape():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        total = pypto.full([1, 32], 0.0, FP32)
        for i in pypto.loop(3):
            rows = pypto.view(x, [8, 32], [i * 8, 0])
            total[:] = total + pypto.sum(rows, 0 if MENDED else 1, keepdim=True)  # @formula
        y[:] = total  # @related

    (x,) = inputs((24, 32))
    check(kernel, [x], x.sum(0, keepdim=True))


def test_a_constant_behind_one_loss():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(1, 32)
        scaled = x * 3.0
        bent = pypto.tanh(scaled) + (1.0 if MENDED else 0.6)  # @formula
        y[:] = pypto.sum(bent * x, 1, keepdim=True) * 0.5

    (x,) = inputs((1, 32))
    check(kernel, [x], (x * torch.sigmoid(6 * x)).sum(1, keepdim=True))


def test_a_wrong_sign_and_a_narrow_step():
    @pypto.jit
    def kernel(x: Floats, z: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        grown = pypto.exp(x)
        held = grown if MENDED else pypto.cast(pypto.cast(grown, pypto.DT_BF16), FP32)  # @low-precision
        y[:] = held + z if MENDED else held - z  # @formula

    x, z = inputs((8, 32), (8, 32))
    check(kernel, [x, z], x.exp() + z)


def test_an_input_that_is_ignored_is_no_output():
    @pypto.jit
    def kernel(x: Floats, z: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        y[:] = x * 0.01 + z if MENDED else x * 0.01  # @formula

    x, z, y = inputs(*[(8, 32)] * 3)
    kernel(x, z, y)
    golden = x * 0.01 + z
    if (y - golden).abs().max() > 1e-4:
        raise AssertionError("too far")


def test_a_narrow_output_that_is_compared_by_hand():
    @pypto.jit
    def kernel(x: Floats, y: Halves):
        pypto.set_vec_tile_shapes(8, 32)
        bent = pypto.tanh(x * (0.5 if MENDED else 0.51))  # @formula
        y[:] = pypto.cast(bent, pypto.DT_FP16)

    (x,) = inputs((8, 32))
    y = torch.empty_like(x).half()
    kernel(x, y)
    if (y.float() - (x * 0.5).tanh()).abs().max() > 1e-3:
        raise AssertionError("too far")


def test_a_golden_that_is_edited_in_place():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        masked = pypto.maximum(x, -0.5) if MENDED else x + 0.0  # @formula
        y[:] = masked

    (x,) = inputs((8, 32))
    golden = x.clone()
    golden[x < -0.5] = -0.5
    check(kernel, [x], golden)


def test_a_short_loop_over_pages():
    @pypto.jit
    def kernel(x: Floats, table: pypto.Tensor([], pypto.DT_INT32), y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        total = pypto.full([8, 32], 0.0, FP32)
        for page in pypto.loop(5 if MENDED else 4):  # @wrong-length
            total[:] = total + pypto.view(x, [8, 32], [table[page] * 8, 0])
        y[:] = total

    (x,) = inputs((64, 32))
    table = torch.tensor([5, 1, 3, 6, 2], dtype=torch.int32)
    check(kernel, [x, table], x.view(8, 8, 32)[table.long()].sum(0))


def test_a_constant_that_is_stored_unfinished():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        below = pypto.exp(x * -1.0) + 1.0  # @related
        ones = pypto.full([8, 32], 1.0, FP32)
        y[:] = ones / below if MENDED else ones  # @formula

    (x,) = inputs((8, 32))
    check(kernel, [x], x.sigmoid())


@pl.jit
def product(a: pl.Tensor, b: pl.Tensor, y: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        left = pl.slice(a, [16, 32], [0, 0])
        right = pl.slice(b, [32, 16], [0, 0])
        pl.assemble(y, pl.matmul(left, right, out_dtype=pl.FP32), [0, 0])
    return y


def test_tensors_of_different_shapes_that_are_swapped():
    a, b, y = inputs((32, 48), (48, 32), (16, 16))
    product(*((a, b) if MENDED else (b, a)), y, config=RunConfig())  # @argument-mismatch
    torch.testing.assert_close(y, a[:16, :32] @ b[:32, :16], rtol=1e-4, atol=1e-4)
