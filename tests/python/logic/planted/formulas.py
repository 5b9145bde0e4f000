import pypto
import torch
from kit import FP32, MENDED, Floats, as_data, check, inputs


def test_another_op():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        mean = pypto.sum(x, -1, keepdim=True) / 32.0
        centred = x - mean if MENDED else x + mean  # @formula
        variance = pypto.sum(centred * centred, -1, keepdim=True) / 32.0
        y[:] = centred / pypto.sqrt(variance + 1e-5)

    (x,) = inputs((8, 32))
    check(kernel, [x], torch.nn.functional.layer_norm(x, [32]))  # @related


def test_a_constant_when_the_reference_is_written_otherwise():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        half = x * (0.5 if MENDED else 0.45)  # @formula
        gate = pypto.tanh(half) + 1.0
        y[:] = x * gate * 0.5

    (x,) = inputs((8, 32))
    check(kernel, [x], x * torch.sigmoid(x))


def test_a_constant_when_the_golden_is_data():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        squares = pypto.sum(x * x, -1, keepdim=True)
        mean = squares / (32.0 if MENDED else 31.0)  # @formula
        y[:] = x / pypto.sqrt(mean + 0.5)

    (x,) = inputs((8, 32))
    check(kernel, [x], as_data(x * torch.rsqrt(x.double().square().mean(-1, keepdim=True) + 0.5)))


def test_another_operand():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        shifted = x - pypto.amax(x, -1, keepdim=True)
        weights = pypto.exp(shifted)
        total = pypto.sum(weights, -1, keepdim=True)
        y[:] = (weights if MENDED else shifted) / total  # @formula

    (x,) = inputs((8, 32))
    check(kernel, [x], x.softmax(-1))


def test_steps_left_out():
    @pypto.jit
    def kernel(x: Floats, gate: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        scaled = x * 3.0
        product = scaled * (gate / (pypto.exp(gate * -1.0) + 1.0) if MENDED else gate)  # @formula
        y[:] = product + x

    x, gate = inputs((8, 32), (8, 32))
    check(kernel, [x, gate], x * 3 * torch.nn.functional.silu(gate) + x)


def test_two_faults():
    @pypto.jit
    def kernel(x: Floats, z: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 32)
        mixed = x + z if MENDED else x - z  # @formula
        bent = pypto.tanh(mixed)
        y[:] = bent * (0.3 if MENDED else 0.7) + x  # @formula

    x, z = inputs((8, 32), (8, 32))
    check(kernel, [x, z], torch.tanh(x + z) * 0.3 + x)


def test_another_axis():
    @pypto.jit
    def kernel(a: Floats, b: Floats, y: Floats):
        pypto.set_cube_tile_shapes([16, 16], [16, 16], [16, 16])
        pypto.set_vec_tile_shapes(16, 16)
        product = pypto.matmul(a * 2.0, b * 3.0, FP32, b_trans=MENDED)  # @formula
        y[:] = product + 1.0

    a, b = inputs((16, 16), (16, 16))
    check(kernel, [a, b], (a * 2) @ (b * 3).T + 1)
