"""Each elementwise operation against PyTorch, over seeded shapes, valid shapes and every type that it takes."""

import math
import random

import pytest
import torch
from kernels import evaluate

import tileprobe.pypto as pypto
from tileprobe.pypto.error import PyptoError

F32, F16, BF16 = FLOATS = [torch.float32, torch.float16, torch.bfloat16]
I32, I16, I8, U8 = INTEGERS = [torch.int32, torch.int16, torch.int8, torch.uint8]
NUMBERS = [*FLOATS, I32, I16]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, math.inf, -math.inf, math.nan]


def sample(rng, shape, dtype, reach=6):
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    if not dtype.is_floating_point:
        return torch.randint(-100 * dtype.is_signed, 100 if dtype != torch.bool else 2, shape, generator=generator).to(
            dtype
        )
    x = (torch.rand(shape, generator=generator) * 2 - 1) * reach
    special = torch.tensor(SPECIAL)[torch.randint(len(SPECIAL), shape, generator=generator)]
    return torch.where(torch.rand(shape, generator=generator) < 0.2, special, x).to(dtype)


def shapes(rng):
    shape = [rng.randint(2, 4) for _ in range(rng.randint(0, 3))] + [rng.randint(40, 90)]
    return shape, [rng.randint((size + 1) // 2, size) for size in shape]


def part(x, valid):
    return x[tuple(map(slice, valid))]


def wide(x):
    return x.double() if x.is_floating_point() else x.long()


def assert_rounded(actual, exact, dtype):
    """Within a unit in the last place."""
    assert actual.dtype == dtype
    if not dtype.is_floating_point:
        assert torch.equal(actual, exact.to(dtype))
    else:
        facts = torch.finfo(dtype)
        torch.testing.assert_close(actual, exact.to(dtype), rtol=facts.eps, atol=facts.tiny * facts.eps, equal_nan=True)


def same(dtype):
    return dtype


def as_float(dtype):
    return dtype if dtype.is_floating_point else F32


def truth(_):
    return torch.bool


FUNCTIONS = (
    "abs acos acosh asin asinh atan atanh cosh erf erfc exp log log10 log1p log2 reciprocal rsqrt sinh sqrt tan tanh"
)
UNARY = {name: (getattr(torch, name), FLOATS, same) for name in FUNCTIONS.split()}
UNARY |= {name: (getattr(torch, name), NUMBERS, same) for name in ["ceil", "floor", "trunc", "round", "neg", "relu"]}
UNARY |= {
    "sin": (torch.sin, [F32, F16], same),
    "cos": (torch.cos, [F32, F16], same),
    "cbrt": (lambda x: x.abs().pow(1 / 3).copysign(x), FLOATS, same),
    "exp2": (lambda x: x.double().exp2(), FLOATS + INTEGERS, as_float),
    "expm1": (lambda x: x.double().expm1(), NUMBERS, as_float),
    "sign": (torch.sign, [*NUMBERS, I8], same),
    "signbit": (lambda x: x.signbit() & ~x.isnan(), [*NUMBERS, I8], truth),
    "isnan": (torch.isnan, FLOATS, truth),
    "isfinite": (torch.isfinite, FLOATS + INTEGERS, truth),
    "logical_not": (torch.logical_not, [*FLOATS, *INTEGERS, torch.bool], truth),
    "bitwise_not": (torch.bitwise_not, INTEGERS, same),
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    expected, dtypes, result_type = UNARY[name]
    rng = random.Random(name)
    for dtype in dtypes:
        shape, valid = shapes(rng)
        x = sample(rng, shape, dtype, reach=rng.choice([1.2, 6]))
        assert_rounded(
            evaluate(getattr(pypto, name), x, valid=valid), expected(wide(part(x, valid))), result_type(dtype)
        )


def nonzero(x):
    return torch.where(x == 0, 7, x)


def shift_count(x):
    return x.abs() % 16


def any_value(x):
    return x


def floor_of_quotient(a, b):
    return (a.double() / b).floor()


RELATIONS = ["eq", "ne", "lt", "le", "gt", "ge", "greater"]
# The oracle, the types, the result's type, what the second operand may be, and whether it may be a scalar.
BINARY = {
    name: (getattr(torch, name), NUMBERS, same, any_value, True) for name in ["add", "sub", "mul", "maximum", "minimum"]
}
BINARY |= {name: (getattr(torch, name), [F32, F16], truth, any_value, True) for name in RELATIONS}
BINARY |= {
    name: (getattr(torch, name), INTEGERS, same, any_value, True)
    for name in ["bitwise_and", "bitwise_or", "bitwise_xor", "gcd"]
}
BINARY |= {
    "div": (lambda a, b: a.double() / b, NUMBERS, as_float, any_value, True),
    "floor_div": (floor_of_quotient, [*FLOATS, I32, I8], same, nonzero, True),
    "ceil_div": (lambda a, b: -floor_of_quotient(-a, b), [I32], same, nonzero, True),
    "fmod": (torch.fmod, FLOATS, same, any_value, True),
    "remainder": (torch.remainder, NUMBERS, same, nonzero, True),
    "pow": (torch.pow, FLOATS + INTEGERS, same, lambda x: x if x.is_floating_point() else x.abs() % 5, True),
    "hypot": (torch.hypot, FLOATS, same, any_value, False),
    "atan2": (torch.atan2, FLOATS, same, any_value, False),
    "copysign": (lambda a, b: a.double().copysign(b), NUMBERS, as_float, lambda x: x.nan_to_num(), False),
    "logical_and": (torch.logical_and, [*FLOATS, *INTEGERS, torch.bool], truth, any_value, False),
    "bitwise_left_shift": (torch.bitwise_left_shift, [I16], same, shift_count, True),
    "bitwise_right_shift": (torch.bitwise_right_shift, [I16], same, shift_count, True),
}


@pytest.mark.parametrize("name", BINARY)
def test_binary(name):
    expected, dtypes, result_type, restrict, takes_scalar = BINARY[name]
    operation, rng = getattr(pypto, name), random.Random(name)
    for dtype in dtypes:
        shape, valid = shapes(rng)
        other_shape = [rng.choice([1, size, size]) for size in shape]
        other_valid = list(map(min, other_shape, valid))
        a, b = sample(rng, shape, dtype), restrict(sample(rng, other_shape, dtype))
        exact = expected(wide(part(a, valid)), wide(part(b, other_valid)))
        assert_rounded(evaluate(operation, a, b, valid=[valid, other_valid]), exact, result_type(dtype))
        if takes_scalar:
            scalar = 2.5 if dtype.is_floating_point else 3
            exact = expected(wide(part(a, valid)), wide(torch.tensor(scalar)))
            actual = evaluate(lambda x, scalar=scalar: operation(x, scalar), a, valid=valid)
            assert_rounded(actual, exact, result_type(dtype))


def test_lower_ranks_broadcast_from_either_side():
    rng = random.Random(1)
    a, b = sample(rng, [3, 1, 8], F32), sample(rng, [5, 1], F32)
    forward, backward = evaluate(lambda x, y: (pypto.sub(x, y), pypto.sub(y, x)), a, b)
    assert_rounded(forward, a - b, F32)
    assert_rounded(backward, b - a, F32)


def test_scalars_on_the_left():
    x = torch.tensor([1, 3, 7], dtype=I16)
    results = evaluate(lambda x: (pypto.remainder(-20, x), pypto.bitwise_left_shift(3, x), pypto.maximum(2.9, x)), x)
    assert [result.tolist() for result in results] == [[0, 1, 1], [6, 24, 384], [2, 3, 7]]


def test_an_oversized_int_wraps():
    assert evaluate(lambda x: pypto.add(x, 65537), torch.tensor([1, 32767], dtype=I16)).tolist() == [2, -32768]


def test_elements_and_symbolic_scalars_are_operands():
    def kernel(x):
        return pypto.add(pypto.mul(x, pypto.Element(pypto.DT_INT32, 10)), x[1] + 1)

    assert evaluate(kernel, torch.tensor([2, 4], dtype=I32)).tolist() == [25, 45]


def test_integer_division_loses_the_bits_that_fp32_lacks():
    x = torch.tensor([2**24 - 1, 2**24 + 1], dtype=I32)
    quotient, rest, floor = evaluate(lambda x: (pypto.div(x, 1), pypto.remainder(x, 2), pypto.floor_div(x, 1)), x)
    assert (quotient.tolist(), rest.tolist(), floor.tolist()) == ([2**24 - 1, 2**24], [1, 0], x.tolist())


@pytest.mark.parametrize("exponent", [-2, -1, -0.5, 0, 0.5, 1, 2, 3, 7])
def test_scalar_powers(exponent):
    x = torch.linspace(0.1, 9, 50)
    torch.testing.assert_close(evaluate(lambda x: pypto.pow(x, exponent), x), x**exponent, rtol=3e-7, atol=0)


@pytest.mark.parametrize(("base", "exponent", "result"), [(F16, BF16, F32), (I32, BF16, BF16), (F16, F32, F32)])
def test_pow_mixes_types(base, exponent, result):
    a, b = torch.tensor([2, 3]).to(base), torch.tensor([0.5, 2]).to(exponent)
    assert_rounded(evaluate(pypto.pow, a, b), a.double() ** b.double(), result)


@pytest.mark.parametrize("decimals", [-1, 1, 3])
def test_round_to_decimals(decimals):
    x = sample(random.Random(decimals), [200], F32, reach=300)
    assert_rounded(evaluate(lambda x: pypto.round(x, decimals), x), x.round(decimals=decimals), F32)
    whole = evaluate(lambda x: pypto.round(x, decimals), torch.tensor([15, 25, -26], dtype=I32))
    assert whole.tolist() == [round(n, decimals) for n in (15, 25, -26)]


@pytest.mark.parametrize("dtype", NUMBERS)
def test_where_and_clip(dtype):
    rng = random.Random(2)
    shape, valid = shapes(rng)
    mask, x, y = (sample(rng, shape, kind) for kind in (torch.bool, dtype, dtype))

    def kernel(mask, x, y):
        three = pypto.Element(x.dtype, 3)
        choices = [pypto.where(mask, *pair) for pair in [(x, y), (x, three), (-2, y), (three, 0)]]
        return [*choices, pypto.clip(x, -2, three), pypto.clip(x, max=y), pypto.clip(x, min=y), pypto.clip(x)]

    expected = [torch.where(mask, *pair) for pair in [(x, y), (x, 3), (-2, y), (3, 0)]]
    expected += [x.clamp(-2, 3), x.clamp(max=y), x.clamp(min=y), x]
    for actual, exact in zip(evaluate(kernel, mask, x, y, valid=valid), expected, strict=True):
        assert_rounded(actual, part(exact, valid), dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [[9], [4, 5], [2, 3, 4, 5]])
def test_leaky_rectifiers(dtype, shape):
    rng = random.Random(3)
    x, weight = sample(rng, shape, dtype), torch.linspace(0.1, 0.9, shape[1] if shape[1:] else 1).to(dtype)
    leaky, learnt = evaluate(lambda x, weight: (pypto.lrelu(x, 0.3), pypto.prelu(x, weight)), x, weight)
    assert_rounded(leaky, torch.nn.functional.leaky_relu(x.double(), 0.3), dtype)
    assert_rounded(learnt, torch.prelu(x.double(), weight.double()), dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_expand_exp_dif(dtype):
    rng = random.Random(4)
    x, top = sample(rng, [5, 40], dtype), sample(rng, [5, 1], dtype)
    difference = x.float() - top.float() if dtype == BF16 else x - top
    assert_rounded(evaluate(pypto.expand_exp_dif, x, top), difference.double().exp(), dtype)


@pytest.mark.parametrize(("y_type", "x_type"), [(F32, F32), (F16, F16), (F32, F16)])
def test_axpy_updates_in_place(y_type, x_type):
    rng = random.Random(5)
    y, x = sample(rng, [4, 30], y_type), sample(rng, [1, 30], x_type)

    def kernel(y, x):
        pypto.axpy_(y, x, alpha=1.5)
        return y

    assert_rounded(evaluate(kernel, y, x), 1.5 * x.double() + y.double(), y_type)


def ones(*shape, dtype=F32):
    return torch.ones(shape, dtype=dtype)


REJECTED = {
    "mixed types": ("FC0001", pypto.add, ones(4), ones(4, dtype=F16)),
    "a type that the op lacks": ("FC0001", pypto.sin, ones(4, dtype=BF16)),
    "a type of the 950": ("FC0001", pypto.abs, ones(4, dtype=I32)),
    "rank 5": ("FC0002", pypto.exp, ones(1, 1, 1, 1, 4)),
    "shapes that clash": ("FC0000", pypto.mul, ones(4), ones(3)),
    "a float with integers": ("F00001", lambda x: pypto.mul(x, 0.5), ones(4, dtype=I32)),
    "text as a scalar": ("F00001", lambda x: pypto.add(x, "1"), ones(4)),
    "no tensor": ("F00001", lambda _: pypto.maximum(1, 2), ones(4)),
    "compared ranks": ("FC0002", pypto.lt, ones(2, 4), ones(4)),
    "ranks in where": ("FC0002", pypto.where, ones(4, dtype=torch.bool), ones(2, 4), ones(2, 4)),
    "a bare float in where": (
        "F00002",
        lambda c, x: pypto.where(c, x, 0.0),
        ones(4, dtype=torch.bool),
        ones(4, dtype=F16),
    ),
    "a uint8 condition": ("F00002", pypto.where, ones(4, dtype=U8), ones(4), ones(4)),
    "a bound broadcast twice": ("FC0000", pypto.clip, ones(2, 4), ones(1, 1)),
    "an infinite divisor": ("F00002", lambda x: pypto.fmod(x, math.inf), ones(4)),
    "a negative slope": ("F00002", lambda x: pypto.lrelu(x, -0.1), ones(4)),
    "too few slopes": ("FC0000", pypto.prelu, ones(2, 4), ones(2)),
    "a broadcast target": ("FC0000", pypto.axpy_, ones(1, 4), ones(2, 4)),
    "a gcd out of range": ("FC0000", lambda x: pypto.gcd(x, 128), ones(4, dtype=I8)),
    "a root of int16": ("FC0001", lambda x: pypto.pow(x, 0.5), ones(4, dtype=I16)),
}


@pytest.mark.parametrize("case", REJECTED)
def test_rejects(case):
    code, kernel, *tensors = REJECTED[case]
    with pytest.raises(PyptoError, match=f"ErrCode: {code}"):
        evaluate(kernel, *tensors)


def test_the_950_takes_more_types(monkeypatch):
    monkeypatch.setattr(pypto.platform, "npuarch", "DAV_3510")
    x = torch.tensor([-100, 5], dtype=I8)
    results = evaluate(lambda x: (pypto.abs(x), pypto.add(x, x), pypto.bitwise_right_shift(x, 1)), x)
    assert [result.tolist() for result in results] == [x.abs().tolist(), (x + x).tolist(), (x >> 1).tolist()]
