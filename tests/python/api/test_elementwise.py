"""The calls that work lane by lane, in every form, against NumPy."""

import itertools

import numpy as np
import pytest
from ub_image import (
    COUNT,
    FIRST_LANES,
    FLOATS,
    FORMS,
    MOVABLE,
    NUMBERS,
    TYPES,
    Call,
    bf16,
    compiled,
    draw,
    f16,
    f32,
    i4,
    i8,
    i16,
    i32,
    i64,
    is_float,
    u8,
    u16,
    u32,
)


@pytest.fixture
def module():
    return compiled("elementwise")


def relu(x):
    return np.maximum(x, x.dtype.type(0))


def wide(x):
    return x.astype(np.float64)


def narrowed(x, dtype):
    return x.astype(dtype) if is_float(dtype) else np.clip(np.rint(wide(x)), np.iinfo(dtype).min, np.iinfo(dtype).max)


RELU_CASTS = [(f16, f32), (i8, f16), (i8, i16)]
ACCUMULATIONS = [(f16, f16), (f32, f32), (f32, f16)]

# The types, or pairs of destination and source; and the result, from the destination, the sources and the scalar.
EXACT = {
    "Abs": (FLOATS, lambda d, a, b, s: abs(a)),
    "Relu": ([*FLOATS, i32], lambda d, a, b, s: relu(a)),
    "Not": ([i16, u16], lambda d, a, b, s: ~a),
    "Add": (NUMBERS, lambda d, a, b, s: a + b),
    "Sub": (NUMBERS, lambda d, a, b, s: a - b),
    "Mul": (NUMBERS, lambda d, a, b, s: a * b),
    "Div": (FLOATS, lambda d, a, b, s: a / b),
    "Max": (NUMBERS, lambda d, a, b, s: np.maximum(a, b)),
    "Min": (NUMBERS, lambda d, a, b, s: np.minimum(a, b)),
    "And": ([i16, u16], lambda d, a, b, s: a & b),
    "Or": ([i16, u16], lambda d, a, b, s: a | b),
    "AddRelu": ([*FLOATS, i16], lambda d, a, b, s: relu(a + b)),
    "SubRelu": ([*FLOATS, i16], lambda d, a, b, s: relu(a - b)),
    "FusedMulAdd": (FLOATS, lambda d, a, b, s: wide(a) * d + b),
    "MulAddRelu": (FLOATS, lambda d, a, b, s: relu(wide(a) * d + b)),
    "MulAddDst": (ACCUMULATIONS, lambda d, a, b, s: wide(a) * b + d),
    "Axpy": (ACCUMULATIONS, lambda d, a, b, s: wide(a) * s + d),
    "Adds": (NUMBERS, lambda d, a, b, s: a + s),
    "Muls": (NUMBERS, lambda d, a, b, s: a * s),
    "Maxs": (NUMBERS, lambda d, a, b, s: np.maximum(a, s)),
    "Mins": (NUMBERS, lambda d, a, b, s: np.minimum(a, s)),
    "LeakyRelu": (FLOATS, lambda d, a, b, s: np.where(a > 0, a, a * s)),
    "ShiftLeft": ([i16, u16, i32, u32], lambda d, a, b, s: a << s),
    "ShiftRight": ([i16, u16, i32, u32], lambda d, a, b, s: a >> s),
    "Duplicate": (MOVABLE, lambda d, a, b, s: np.full_like(d, s)),
    "AddReluCast": (RELU_CASTS, lambda d, a, b, s: narrowed(relu(a + b), d.dtype)),
    "SubReluCast": (RELU_CASTS, lambda d, a, b, s: narrowed(relu(a - b), d.dtype)),
    "MulCast": ([(i8, f16), (u8, f16)], lambda d, a, b, s: narrowed(a * b, d.dtype)),
}


@pytest.mark.parametrize("name", EXACT)
def test_exact_calls(module, rng, name):
    types, meaning = EXACT[name]
    for each, form in itertools.product(types, FORMS):
        dtype, source = each if isinstance(each, tuple) else (each, each)
        scalar = source.type(rng.uniform(1, 12))
        call = Call(rng, dtype, form, source, scalar=float(scalar))
        call.view(0)[call.places(0)] = meaning(call.read(0), call.read(1), call.read(2), scalar)
        call.check(module, name)


@pytest.mark.parametrize(("name", "meaning"), [("Rsqrt", lambda x: x**-0.5), ("Reciprocal", lambda x: 1 / x)])
def test_approximations_have_nine_bits_and_miss_the_vendors_bar(module, rng, name, meaning):
    errors = []
    for dtype, form in itertools.product(FLOATS, FORMS):
        call = Call(rng, dtype, form)
        call.give(1, rng.uniform(0.01, 9, call.view(1).size).astype(dtype))
        result = wide(call.launch(module, name)[call.at[0] :].view(dtype)[call.places(0)])
        assert not np.any(np.frexp(result)[0] * 2**9 % 1)
        errors.append(np.max(abs(result / meaning(wide(call.read(1))) - 1)))
    assert 1e-3 < max(errors) < 2**-9 + 2**-11


@pytest.mark.parametrize(("name", "meaning"), [("Exp", np.exp), ("Ln", np.log), ("Sqrt", np.sqrt)])
def test_elementary_functions_are_within_one_step(module, rng, name, meaning):
    for dtype, form in itertools.product(FLOATS, FORMS):
        call = Call(rng, dtype, form)
        call.give(1, rng.uniform(0.01, 9, call.view(1).size).astype(dtype))
        result = call.launch(module, name)[call.at[0] :].view(dtype)[call.places(0)]
        np.testing.assert_array_max_ulp(result, meaning(wide(call.read(1))).astype(dtype), 1)


def test_add_deq_relu_scales_before_relu(module, rng):
    for form in FORMS:
        call = Call(rng, f16, form, i32, scalar=-0.125)
        for operand in (1, 2):
            call.give(operand, 2 * rng.integers(-9999, 9999, call.view(operand).size, i32) + np.int32(operand))
        call.view(0)[call.places(0)] = relu((call.read(1) + call.read(2)) * -0.125)
        call.check(module, "AddDeqRelu")


@pytest.mark.parametrize("dtype", [i16, i32], ids=str)
def test_a_rounding_shift_adds_the_last_bit_shifted_out(module, rng, dtype):
    call = Call(rng, dtype, count=64, scalar=5)
    call.view(0)[:64] = (call.read(1).astype(i64) + 16) >> 5
    call.check(module, "RoundingShiftRight")


def test_no_repeats_and_no_elements_do_nothing(module, rng):
    Call(rng, f32, FIRST_LANES, repeats=0).check(module, "Add")
    Call(rng, f32, COUNT, count=0).check(module, "Add")


def test_a_destination_may_be_a_source(module, rng):
    call = Call(rng, f32, at=[0, 0, 0, 0])
    call.view(0)[: call.count] **= 2
    call.check(module, "Mul")


def test_a_repeat_stride_of_zero_accumulates_in_the_second_source(module, rng):
    call = Call(rng, f32, FIRST_LANES, count=64, at=[0, 1024, 0, 0], block=[1, 1, 1], repeat=[0, 8, 0])
    for row in call.view(0)[256:][: 64 * call.repeats].reshape(-1, 64):
        call.view(0)[:64] += row
    call.check(module, "Add")


@pytest.mark.parametrize(
    ("dtype", "saturates", "expected"),
    [
        (f16, False, [np.inf, -np.inf, np.nan]),
        (f16, True, [65504, -65504, 0]),
        (f32, True, [np.inf, -np.inf, np.nan]),
        (i16, True, [-2, 0, 2]),
    ],
)
def test_only_the_16_bit_floats_saturate(module, rng, dtype, saturates, expected):
    limits = np.finfo(dtype) if is_float(dtype) else np.iinfo(dtype)
    call = Call(rng, dtype, count=3, saturates=saturates, scalar=2)
    call.give(1, np.array([limits.max, limits.min, np.nan if is_float(dtype) else 1], dtype))
    np.testing.assert_array_equal(call.launch(module, "Muls")[call.at[0] :].view(dtype)[:3], expected)


NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)
FIVE = [RINT, FLOOR, CEIL, ROUND, TRUNC]
CASTS = [
    (f32, f16, [*FIVE, NONE, ODD]),
    *[(f32, to, FIVE) for to in (bf16, i16, i32, i64, f32)],
    *[(f16, to, [*FIVE, NONE]) for to in (i8, u8)],
    *[(source, to, FIVE) for source, to in ((f16, i16), (f16, i32), (bf16, i32), (i64, f32))],
    *[(source, f32, [NONE]) for source in (f16, bf16, i16)],
    *[(source, to, [NONE]) for source, to in ((i8, f16), (u8, f16), (i32, i16), (i32, i64), (i64, i32))],
    *[(source, to, [*FIVE, NONE]) for source, to in ((i16, f16), (i32, f32))],
]


def rounded(x, mode):
    """To whole numbers, from doubles."""
    if mode == ROUND:
        return np.copysign(np.floor(abs(x) + 0.5), x)
    if mode == ODD:
        return np.where(x == np.floor(x), x, np.floor(x / 2) * 2 + 1)
    return {NONE: np.rint, RINT: np.rint, FLOOR: np.floor, CEIL: np.ceil, TRUNC: np.trunc}[mode](x)


def converted(values, to, mode):
    x = wide(values)
    if not is_float(to):
        return np.clip(rounded(x, mode), np.iinfo(to).min, np.iinfo(to).max)
    digits, least = {f16: (11, -24), bf16: (8, -133), f32: (24, -149)}[to]
    step = 1.0 if values.dtype == to else np.exp2(np.maximum(np.frexp(x)[1] - digits, least).astype(float))
    return (rounded(x / step, mode) * step).astype(to)


def awkward_values(rng, source, to, count):
    """Of every size, with many ties; floats stay finite, and integers overflow."""
    if not is_float(source):
        return draw(rng, source, count) >> rng.integers(11 if source == i64 else 0, 8 * source.itemsize, count, source)
    largest = 14 if f16 in (source, to) else 40
    fractions = rng.integers(-(2**13), 2**13, count) / 2**13 + rng.choice([0, 2**-23], count)
    return np.ldexp(fractions, rng.integers(-16 if is_float(to) else -1, largest, count)).astype(source)


@pytest.mark.parametrize(("source", "to", "modes"), CASTS, ids=[f"{source}-{to}" for source, to, _ in CASTS])
def test_every_cast(module, rng, source, to, modes):
    for mode, form in [*itertools.product(modes, [COUNT]), *itertools.product(modes[:1], FORMS[1:])]:
        call = Call(rng, to, form, source, mode=mode, **({"count": 3001} if form == COUNT else {}))
        call.give(1, awkward_values(rng, source, to, call.view(1).size))
        call.view(0)[call.places(0)] = converted(call.read(1), to, mode)
        call.check(module, "Cast")


@pytest.mark.parametrize(
    ("to", "values", "results"),
    [
        (f16, [2049], {RINT: [2048], ROUND: [2050], NONE: [2048], FLOOR: [2048], CEIL: [2050], ODD: [2050]}),
        (i32, [2.5, -2.5], {RINT: [2, -2], ROUND: [3, -3], FLOOR: [2, -3], CEIL: [3, -2], TRUNC: [2, -2]}),
        (i16, [np.nan, np.inf, -np.inf], {RINT: [0, 32767, -32768]}),
    ],
)
def test_worked_examples_of_rounding(module, rng, to, values, results):
    for mode, expected in results.items():
        call = Call(rng, to, source=f32, mode=mode, count=len(values))
        call.give(1, np.array(values, f32))
        call.view(0)[: call.count] = expected
        call.check(module, "Cast")


@pytest.mark.parametrize(
    ("to", "switch", "expected"),
    [(f16, {}, np.inf), (f16, {"saturates": True}, 65504), (i16, {}, 32767), (i16, {"wraps": True}, 70000 - 65536)],
)
def test_the_saturation_flags_govern_casts(module, rng, to, switch, expected):
    call = Call(rng, to, source=f32, mode=RINT, count=1, **switch)
    call.give(1, np.array([70000], f32))
    call.view(0)[0] = expected
    call.check(module, "Cast")


def test_int32_to_half_is_scaled(module, rng):
    call = Call(rng, f16, source=i32, scalar=3 * 2**-18)
    call.view(0)[: call.count] = call.read(1) * call.scalar
    call.check(module, "Cast")


def packed(nibbles):
    nibbles = nibbles.astype(i8).view(u8) & 15
    return nibbles[::2] | nibbles[1::2] << 4


def test_int4_lies_two_to_a_byte(module, rng):
    for mode in [*FIVE, NONE]:
        call = Call(rng, u8, source=f16, type=TYPES.index(i4), count=600, mode=mode)
        call.view(0)[:300] = packed(np.clip(rounded(wide(call.read(1)), mode), -8, 7))
        call.check(module, "Cast")
    call = Call(rng, f16, source=u8, source_type=TYPES.index(i4), count=600)
    call.view(0)[:600] = rng.integers(-8, 8, 600)
    call.give(1, packed(call.view(0)[:600]))
    call.check(module, "Cast")
