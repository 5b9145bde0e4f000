"""Elementwise operations, expansions, reductions, casts and masks, against NumPy."""

import functools
import operator

import numpy as np
import pytest
from pl_op_bench import BF16, DTYPES, assert_same, cut, pl, run, sample, scratch, whole

from tileprobe import _core
from tileprobe.pl.enums import DataType, PadValue
from tileprobe.pl.errors import InvalidOperationError

FLOATS = (np.float32, np.float16)
SEEDS = range(3)
RELATIONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)

UNARY = {
    "neg": (np.negative, (*FLOATS, np.int32)),
    "abs": (np.abs, (*FLOATS, np.int16)),
    "exp": (np.exp, FLOATS),
    "log": (np.log, FLOATS),
    "sqrt": (np.sqrt, FLOATS),
    "rsqrt": (lambda x: 1 / np.sqrt(x), FLOATS),
    "recip": (np.reciprocal, FLOATS),
    "sin": (np.sin, (np.float32,)),
    "cos": (np.cos, (np.float32,)),
    "not_": (np.invert, (np.int16, np.uint16)),
}
BINARY = {
    ("add", "adds"): (np.add, (*FLOATS, BF16, np.int32)),
    ("sub", "subs"): (np.subtract, (*FLOATS, np.int16)),
    ("mul", "muls"): (np.multiply, (*FLOATS, np.int32)),
    ("div", "divs"): (np.divide, FLOATS),
    ("fmod", "fmods"): (np.fmod, FLOATS),
    ("maximum", "maximums"): (np.maximum, FLOATS),
    ("minimum", "minimums"): (np.minimum, FLOATS),
    ("and_", "ands"): (np.bitwise_and, (np.int16, np.uint16)),
    ("or_", "ors"): (np.bitwise_or, (np.int16, np.int32)),
    ("shl", "shls"): (np.left_shift, (np.int32, np.uint16)),
    ("shr", "shrs"): (np.right_shift, (np.int32, np.int16)),
}
OF_TILES = {
    "relu": (lambda a, b, c: pl.relu(a), lambda a, b, c: np.maximum(a, 0)),
    "lrelu": (lambda a, b, c: pl.lrelu(a, 0.25), lambda a, b, c: np.where(a > 0, a, a / 4)),
    "prelu": (lambda a, b, c: pl.prelu(a, b, c), lambda a, b, c: np.where(a > 0, a, a * b)),
    "rem": (lambda a, b, c: pl.rem(a, b, c), lambda a, b, c: np.remainder(a, b)),
    "rems": (lambda a, b, c: pl.rems(a, 1.5, c), lambda a, b, c: np.remainder(a, 1.5)),
    "addc": (lambda a, b, c: pl.addc(a, b, c), lambda a, b, c: a + b + c),
    "subc": (lambda a, b, c: pl.subc(a, b, c), lambda a, b, c: a - b + c),
    "addsc": (lambda a, b, c: pl.addsc(a, 2, c), lambda a, b, c: a + 2 + c),
    "subsc": (lambda a, b, c: pl.subsc(a, 2, c), lambda a, b, c: a - 2 + c),
    "rsqrt": (lambda a, b, c: pl.tile.rsqrt(pl.abs(a), c), lambda a, b, c: 1 / np.sqrt(np.abs(a))),
    "expands": (lambda a, b, c: pl.expands(a, 3), lambda a, b, c: np.full_like(a, 3)),
    "scalar first": (lambda a, b, c: pl.sub(1.0, a), lambda a, b, c: 1 - a),
}
EXPANSIONS = {
    "": lambda x, v: np.broadcast_to(v, x.shape),
    "_add": np.add,
    "_sub": np.subtract,
    "_mul": np.multiply,
    "_div": np.divide,
    "_max": np.maximum,
    "_min": np.minimum,
    "_expdif": lambda x, v: np.exp(x - v),
}
ROUNDINGS = {
    "none": np.rint,
    "rint": np.rint,
    "round": lambda x: np.sign(x) * np.floor(np.abs(x) + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
}


def check(kernel, reference, arrays, valid, ulps=0):
    """On whole tensors, and on partly valid tiles."""
    expected = reference(*arrays).astype(arrays[0].dtype)
    assert_same(run(kernel, *arrays), expected, ulps)
    assert_same(run(lambda *xs: kernel(*(whole(x, valid) for x in xs)), *arrays), cut(expected, valid), ulps)


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    reference, dtypes = UNARY[name]
    for seed, dtype in enumerate(dtypes):
        *arrays, valid = sample(np.random.default_rng(seed), dtype, low=0.1 if name not in ("neg", "abs") else -4)
        check(getattr(pl, name), reference, arrays, valid, 2 if dtype in FLOATS else 0)


@pytest.mark.parametrize("names", BINARY, ids=operator.itemgetter(0))
def test_binary(names):
    reference, dtypes = BINARY[names]
    for seed, dtype in enumerate(dtypes):
        rng = np.random.default_rng(seed)
        a, valid = sample(rng, dtype, low=0 if dtype == np.uint16 else -90, high=90)
        b = rng.uniform(1, 7, a.shape).astype(dtype)
        check(getattr(pl, names[0]), reference, [a, b], valid)
        expected = reference(a, dtype(3))
        check(lambda x: getattr(pl, names[0])(x, 3), lambda x, made=expected: made, [a], valid)
        assert_same(run(lambda x: getattr(pl.tile, names[1])(whole(x), rhs=3), a), expected)


@pytest.mark.parametrize("name", OF_TILES)
def test_of_tiles(name):
    kernel, reference = OF_TILES[name]
    *arrays, valid = sample(np.random.default_rng(1), count=3)
    assert_same(run(lambda *xs: kernel(*(whole(x, valid) for x in xs)), *arrays), cut(reference(*arrays), valid), 2)


def test_xor_needs_scratch_only_on_tiles():
    a, b, _ = sample(np.random.default_rng(0), np.int16, 2, -999, 999)
    assert_same(run(pl.xor, a, b), a ^ b)
    assert_same(run(lambda x, y: pl.xors(whole(x), 5, whole(y)), a, b), a ^ 5)


def test_a_negative_scalar_keeps_its_bits_in_an_unsigned_tile():
    assert run(lambda x: pl.expands(whole(x), -3.0), np.zeros((1, 2), np.uint32))[0, 0] == 2**32 - 3


def test_mixed_types_are_promoted():
    a, b, _ = sample(np.random.default_rng(0), count=2)
    assert_same(run(pl.add, a.astype(np.float16), b), a.astype(np.float16) + b)


@pytest.mark.parametrize("name", ["add", "mul", "max", "min"])
def test_partial_copies_where_one_side_is_padding(name):
    a, b, valid = sample(np.random.default_rng(4), count=2)
    expected = a.copy()
    cut(expected, valid)[:] = cut(EXPANSIONS[f"_{name}"](a, b), valid)
    assert_same(run(lambda x, y: getattr(pl, f"part_{name}")(whole(x), whole(y, valid)), a, b), expected)


@pytest.mark.parametrize("side", ["row", "col"])
@pytest.mark.parametrize("suffix", EXPANSIONS)
def test_expansion(side, suffix):
    operation = getattr(pl, f"{side}_expand{suffix}")
    for seed, dtype in enumerate(FLOATS):
        x, other, valid = sample(np.random.default_rng(seed), dtype, 2, 1, 3)
        vector = other[:, :1].copy() if side == "row" else other[:1]
        expected = EXPANSIONS[suffix](x, vector)
        assert_same(run(operation, x, vector), expected, 2)
        on_tiles = run(lambda x, v, valid=valid: operation(whole(x, valid), whole(v)), x, vector)
        assert_same(on_tiles, cut(expected, valid), 2)


def test_row_expand_add_repeats_a_block():
    x, block = (np.random.default_rng(n).random((4, n), np.float32) for n in (20, 8))
    assert_same(run(lambda x, v: pl.row_expand_add(whole(x), whole(v)), x, block), x + np.tile(block, 3)[:, :20])


@pytest.mark.parametrize("side", ["row", "col"])
@pytest.mark.parametrize("kind", ["sum", "max", "min", "prod", "argmax", "argmin"])
def test_reduction_stops_at_the_valid_shape(side, kind):
    operation, dtype = getattr(pl, f"{side}_{kind}"), np.int32 if "arg" in kind else np.float32
    reference = functools.partial(getattr(np, kind), axis=int(side == "row"), keepdims=True)
    needs_scratch, ulps = side == "row" or "arg" in kind, 40 * (kind in ("sum", "prod"))
    for seed in SEEDS:
        x, valid = sample(np.random.default_rng(seed), low=-1.2, high=-0.8)
        assert_same(run(operation, x), reference(x).astype(dtype), ulps)
        found = run(lambda x, valid=valid: operation(whole(x, valid), *[scratch(x)] * needs_scratch), x)
        assert_same(found, reference(cut(x, valid)).astype(dtype), ulps)


@pytest.mark.parametrize("columns", [3, 40])
def test_col_sum_adds_row_by_row_unless_it_has_scratch(columns):
    x = np.random.default_rng(0).uniform(1, 2, (64, columns)).astype(np.float16)
    assert_same(run(pl.col_sum, x), functools.reduce(np.add, x)[None])
    tree = x
    while len(tree) > 1:
        tree = tree[0::2] + tree[1::2]
    assert_same(run(lambda x: pl.col_sum(whole(x), scratch(x)), x), tree)


@pytest.mark.parametrize("seed", SEEDS)
def test_documented_reading_carries_zeros_through_arithmetic(seed, request):
    _core.padding.choose(True)
    request.addfinalizer(lambda: _core.padding.choose(False))
    x, valid = sample(np.random.default_rng(seed))
    padded = np.zeros_like(x[: valid[0]])
    cut(padded, valid)[:] = cut(x, valid)
    found = run(lambda x: pl.row_sum(pl.exp(pl.sub(whole(x, valid), 1.0)), scratch(x)), x)
    assert_same(found, np.exp(padded - 1).sum(1, keepdims=True), 8)
    found = run(lambda x: pl.row_max(pl.fillpad(whole(x, valid), PadValue.min), scratch(x)), x)
    assert_same(found[: valid[0]], cut(x, valid).max(1, keepdims=True))


@pytest.mark.parametrize("mode", ROUNDINGS)
def test_cast_modes(mode):
    x = np.arange(-40, 40, dtype=np.float32).reshape(4, 20) / 4
    expected = ROUNDINGS[mode](x).astype(np.int32)
    assert_same(run(lambda x: pl.cast(x, DataType.INT32, mode), x), expected)
    code = list(ROUNDINGS).index(mode)
    assert_same(run(lambda x: pl.tile.cast(whole(x), target_type=DataType.INT32, mode=code), x), expected)


@pytest.mark.parametrize(
    ("value", "result"),
    [
        (np.float32(2049), np.float16(2050)),
        (np.float32(65520), np.float16(np.inf)),
        (np.float32(3e9), np.int32(2**31 - 1)),
        (np.float16(200), np.int8(200 - 256)),
        (np.int32(40000), np.int16(40000 - 65536)),
        (np.int64(2**32 + 5), np.int32(5)),
    ],
)
def test_default_cast_rounds_ties_away_and_saturates_or_wraps(value, result):
    assert run(lambda x: pl.cast(x, DTYPES[result.dtype]), np.full((1, 2), value))[0, 0] == result


def test_a_cast_that_the_platform_lacks_rounds_at_each_hop():
    assert run(lambda x: pl.cast(x, DataType.INT8), np.full((1, 2), 2.4999, np.float32))[0, 0] == 3


def test_fp4_holds_its_sixteen_values():
    x = np.array([[sign * size for sign in (1, -1) for size in (0, 0.5, 1, 1.5, 2, 3, 4, 6)]], BF16)
    assert_same(run(lambda x: pl.cast(pl.cast(x, DataType.FP4), DataType.BF16), x, is_950=True), x)


@pytest.mark.parametrize("code", range(len(RELATIONS)))
def test_compare_and_select(code):
    a, b, valid = sample(np.random.default_rng(code), np.int32, 2, -2, 2)
    truths = RELATIONS[code](a, b)
    assert_same(run(lambda x, y: pl.cmp(x, y, cmp_type=code), a, b), truths.astype(np.int32))
    mask = run(lambda x, y: pl.cmp(whole(x), whole(y), cmp_type=code), a, b)
    assert_same(mask, np.packbits(truths, axis=1, bitorder="little"))

    def direct(x, y):
        return pl.sels(pl.cmps(whole(x, valid), 0, code), whole(y, valid), scratch(x), 7)

    assert_same(run(direct, a, b), cut(np.where(RELATIONS[code](a, 0), b, 7), valid))
    loaded = run(lambda m, x, y: pl.sel(whole(m), whole(x, valid), whole(y), scratch(x)), mask.copy(), a, b)
    assert_same(loaded, cut(np.where(truths, a, b), valid))


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda x: pl.add(x, whole(x)), "a tensor is needed, and .* is a tile"),
        (lambda x: pl.relu(x), "a tile is needed"),
        (lambda x: pl.row_max(whole(x)), "scratch tile"),
        (lambda x: pl.row_sum(whole(x), pl.create_tile([4, 4], DataType.FP32)), "at least as large"),
        (lambda x: pl.sin(pl.cast(x, DataType.FP16)), "takes FP32, and not FP16"),
        (lambda x: pl.and_(x, 1), "and not FP32"),
        (lambda x: pl.cast(x, DataType.FP32), "FP32 already"),
        (lambda x: pl.cast(x, DataType.FP16, "nearest"), "must be one of none, rint"),
        (lambda x: pl.row_expand_mul(x, x), r"must be \[4, 1\]"),
        (lambda x: pl.tile.muls(whole(x), whole(x)), "must be a scalar"),
    ],
)
def test_refusals(kernel, words):
    with pytest.raises(InvalidOperationError, match=words):
        run(kernel, np.ones((4, 8), np.float32))


def test_orchestration_cannot_compute():
    with pytest.raises(InvalidOperationError, match="needs a core"):
        run(pl.exp, np.ones((4, 8), np.float32), on_device=False)
