"""Ascend C on the tape: computed again as recorded it gives the same bits, and widened, NumPy's float64."""

import platform
import re
import shutil

import numpy as np
import pytest
from ub_image import compiled, f16, f32, i32

from tileprobe import _core

N = 256
ARGUMENT = 1 / 7


@pytest.fixture(autouse=True)
def recording():
    _core.start_recording()
    yield
    _core.stop_recording()


def with_parts(z, *parts):
    for place, values in parts:
        z[place : place + np.size(values)] = values
    return z


def padded(x, y, z):
    rows = np.pad(x[: 16 * 12].reshape(16, 12)[:, :10], [(0, 0), (2, 4)], constant_values=2)
    return y / rows.ravel()


def sums(x, y, z):
    halves, blocks = x.reshape(2, 128)[:, :100].sum(1), y.reshape(16, 16).sum(1)
    return with_parts(z, (0, x[:250].sum()), (16, halves), (32, blocks), (64, y.reshape(2, 128)[:, 1:64:2].sum()))


def layer_norm(x, y, z):
    rows = x.reshape(-1, 32)
    return (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + ARGUMENT)


def softmax(x, y, z):
    powers = np.exp(x.reshape(-1, 64))
    return powers / powers.sum(1, keepdims=True)


# The types of the inputs and of the output, and the result.
VECTOR = {
    "arithmetic": (f16, f16, lambda x, y, z: np.exp(0.1 * x) * y + 0.3),
    "exact_argument": (f32, f32, lambda x, y, z: x * ARGUMENT + 0.33333334),
    "newton": (f32, f32, lambda x, y, z: abs(x) ** -0.5 + 1 / y),
    "masked": (f32, f32, lambda x, y, z: with_parts(z, (0, x[:10] + y[:10]), (128, x[64:74] + y[:10]))),
    "casts": (f32, i32, lambda x, y, z: np.floor(np.ceil(7 * x) + y)),
    "padded": (f16, f16, padded),
    "as_bytes": (f32, f32, lambda x, y, z: x / y),
    "atomic": (f32, f32, lambda x, y, z: z + x / y),
    "choice": (f32, f32, lambda x, y, z: np.where((x > y) & (x < 1), x / y, 0.1)),
    "sums": (f16, f16, sums),
    "winner": (f32, i32, lambda x, y, z: with_parts(z, (0, np.argmax(x / y)))),
    "rearranged": (f16, f16, lambda x, y, z: np.repeat((x / y).reshape(16, 16).T.ravel()[:48:3], 16)),
}
SCALAR = {
    "layer_norm": (f32, f32, layer_norm),
    "online_softmax": (f32, f32, softmax),
    "half_loop": (f16, f16, lambda x, y, z: np.cumsum(x * y)),
    "pointers": (f32, f32, lambda x, y, z: (abs(x) / y)[::-1] * 0.1 + np.arange(N)),
    "scalar_casts": (f32, i32, lambda x, y, z: np.where(np.arange(N) % 2, np.ceil(9 * x), np.trunc(9 * x))),
}


def run(module, rng, name, source, target):
    """The inputs in float64, and the output."""
    x, y, z = (rng.normal(0, 3, N).astype(dtype) for dtype in (source, source, target))
    given = [each.astype(np.float64) for each in (x, y, z)]
    getattr(module, name)[1](x, y, z, ARGUMENT)
    return given, z


def check(module, rng, name, source, target, meaning):
    given, z = run(module, rng, name, source, target)
    text = _core.tape_text()
    # The index of a maximum is read as a float, which nothing uses.
    assert re.findall("lost|opaque|garbage", text) == ["opaque"] * (name == "winner"), text
    np.testing.assert_allclose(_core.tape.evaluate(z), meaning(*given).ravel(), rtol=1e-12, atol=1e-12)
    # The host's `exp` may differ from ours in its last bit.
    tolerance = 1e-6 if name == "online_softmax" else 0
    np.testing.assert_allclose(_core.tape.evaluate(z, False), z, rtol=tolerance)


@pytest.mark.parametrize("name", VECTOR)
def test_instructions(rng, name):
    check(compiled("taped"), rng, name, *VECTOR[name])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="scalar arithmetic is observed on x86-64 alone")
@pytest.mark.parametrize("compiler", [name for name in ("g++", "clang++") if shutil.which(name)])
@pytest.mark.parametrize("name", SCALAR)
def test_scalar_code(rng, name, compiler):
    check(compiled("taped", compiler), rng, name, *SCALAR[name])


def test_integer_arithmetic_is_opaque(rng):
    (x, y, _), z = run(compiled("taped"), rng, "integer_code", i32, i32)
    assert "opaque" in _core.tape_text()
    np.testing.assert_array_equal(_core.tape.evaluate(z), 1000 * x + y)
