"""Each pattern is planted under noise and must be found; no other may be named. TILEPROBE_SEEDS runs more cases."""

import os

import ml_dtypes
import numpy as np
import pytest

import tileprobe

SEEDS = range(int(os.environ.get("TILEPROBE_SEEDS", "60")))
SHAPES = [(4096,), (5000,), (64, 128), (37, 200), (6, 40, 48), (300, 333)]
BF16 = ml_dtypes.bfloat16
# The stored type, and the type whose rounding is on every element.
PRECISIONS = [
    (np.float32, np.float32),
    (np.float16, np.float16),
    (BF16, BF16),
    (np.float32, np.float16),
    (np.float32, BF16),
    (np.float64, np.float32),
]


class Case:
    """A golden, and an output that equals it until a fault is planted."""

    def __init__(self, seed, shape=None):
        self.rng = np.random.default_rng(seed)
        self.shape = shape or self.pick(SHAPES)
        self.stored, self.noise = self.pick(PRECISIONS)
        self.relu = self.rng.random() < 0.35
        self.golden = self.fresh()
        self.actual = self.golden.copy()
        self.size = self.golden.size
        self.index = np.arange(self.size)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.rng.integers(low, high))

    def fresh(self):
        values = self.rng.standard_normal(int(np.prod(self.shape)))
        return np.maximum(values, 0) if self.relu else values

    def spoil(self, where):
        """Unrelated values, some of which match by chance."""
        self.actual[where] = self.fresh()[where]

    def patterns(self, *allowed):
        jitter = 1 + ml_dtypes.finfo(self.noise).eps.astype(float) * self.rng.uniform(-0.5, 0.5, self.size)
        actual = (self.actual * jitter).astype(self.noise).astype(self.stored).reshape(self.shape)
        found = tileprobe.compare(actual, self.golden.astype(self.stored).reshape(self.shape)).patterns
        noisy = self.stored != self.noise
        context = (self.shape, self.stored, self.noise, self.relu, found)
        assert {pattern.kind for pattern in found} <= {*allowed, *["rounding"] * noisy}, context
        assert found[0].kind == allowed[0], context
        return found[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_periodic(seed):
    case = Case(seed)
    period = case.pick([case.between(2, 40), case.between(40, case.size // 12), 64, 256])
    start = case.between(0, period)
    case.spoil((case.index + start) % period < case.between(1, max(2, period // 2)))
    if len(case.shape) > 1 and case.shape[-1] % period == 0:
        case.shape = (case.size,)  # Or it could be the tail of each row as well.
    found = case.patterns("periodic")
    assert found.period == period


@pytest.mark.parametrize("seed", SEEDS)
def test_periodic_with_few_repeats(seed):
    period = int(np.random.default_rng(seed).integers(400, 30000))
    case = Case(seed, (period * (2 + seed % 4),))
    width = case.between(32, period // 2)
    case.spoil((case.index % period - case.between(0, period - width)) % period < width)
    assert case.patterns("periodic").period == period


@pytest.mark.parametrize("seed", SEEDS)
def test_tail(seed):
    case = Case(seed)
    length = case.between(12, case.size // 5)
    case.spoil(slice(-length, None))
    found = case.patterns("tail")
    assert (found.per_row, found.end) == (False, case.size)
    assert found.begin == pytest.approx(case.size - length, abs=10)


@pytest.mark.parametrize("seed", SEEDS)
def test_tail_of_each_row(seed):
    case = Case(seed, SHAPES[2 + seed % 4])
    width = case.shape[-1]
    start = case.between(width // 2, width)
    case.spoil(case.index % width >= start)
    found = case.patterns("tail", "periodic")
    assert (found.per_row, found.begin, found.end) == (True, start, width)


@pytest.mark.parametrize("seed", SEEDS)
def test_block(seed):
    case = Case(seed)
    begin = case.between(0, case.size // 2)
    end = begin + case.between(16, case.size // 3)
    case.spoil(slice(begin, end))
    if end - begin > 200:
        case.spoil([case.size - 100])  # A stray.
    found = case.patterns("block")
    assert [found.begin, found.end] == pytest.approx([begin, end], abs=10)


@pytest.mark.parametrize("seed", SEEDS)
def test_shifted(seed):
    case = Case(seed)
    shift = case.pick([1, 8, case.between(2, 300), case.between(300, case.size // 2)]) * case.pick([1, -1])
    case.actual = np.roll(case.golden, shift)
    if case.rng.random() < 0.5:
        case.actual[slice(0, shift) if shift > 0 else slice(shift, None)] = 0
    assert case.patterns("shifted").shift == shift


@pytest.mark.parametrize("seed", SEEDS)
def test_shifted_in_part(seed):
    case = Case(seed)
    length = case.between(48, case.size // 4)
    to, source = case.rng.choice(case.size - length - 50, 2, replace=False)
    case.actual[to : to + length] = case.golden[source : source + length]
    assert case.patterns("shifted", "block").shift == to - source


@pytest.mark.parametrize("seed", SEEDS)
def test_scaled(seed):
    case = Case(seed)
    factor = case.pick([2, 0.5, -1, 1.1, 0.01, -3.7, 128])
    whole = case.rng.random() < 0.5
    case.actual[slice(None) if whole else slice(100, 400)] *= factor
    assert case.patterns("scaled", *["block"] * (not whole)).factor == pytest.approx(factor, rel=5e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_transposed(seed):
    case = Case(seed, [(64, 64), (37, 200), (5, 16, 16), (6, 40, 48), (2, 3, 20, 10)][seed % 5])
    *batch, rows, columns = case.shape
    seen_as = (*batch, *case.pick([(rows, columns), (columns, rows)]))
    case.actual = case.golden.reshape(seen_as).swapaxes(-1, -2).flatten()
    case.shape = case.pick([case.shape, case.shape, (case.size,)]) if not batch else case.shape
    case.patterns("transposed")


@pytest.mark.parametrize("seed", SEEDS)
def test_zeros(seed):
    case = Case(seed)
    where, place = case.pick([(slice(None), []), (slice(500, 900), ["block"]), (case.fresh() > 1, ["scattered"])])
    case.actual[where] = 0
    case.patterns("zeros", *place)


@pytest.mark.parametrize("seed", SEEDS)
def test_nonfinite(seed):
    case = Case(seed)
    case.actual[case.rng.choice(case.size, 20)] = case.pick([np.nan, np.inf, -np.inf])
    actual = case.actual.astype(case.stored)
    found = tileprobe.compare(actual, case.golden.astype(case.stored)).patterns
    assert [pattern.kind for pattern in found] == ["nonfinite", "scattered"]


@pytest.mark.parametrize("seed", SEEDS)
def test_rounding(seed):
    case = Case(seed)
    steps = case.rng.integers(-2, 3, case.size) * ml_dtypes.finfo(case.noise).eps.astype(float)
    actual = (case.golden * (1 + steps)).astype(case.noise).astype(case.stored)
    found = tileprobe.compare(actual.reshape(case.shape), case.golden.astype(case.stored).reshape(case.shape), 0, 0)
    assert [pattern.kind for pattern in found.patterns] == ["rounding"]


@pytest.mark.parametrize("seed", SEEDS)
def test_scatter_has_no_pattern(seed):
    case = Case(seed)
    case.spoil(case.rng.random(case.size) < case.pick([0.003, 0.01, 0.1, 0.5, 0.9, 0.99, 1]))
    case.actual[case.between(0, case.size - 2)] = 9
    case.patterns("scattered")


@pytest.mark.parametrize("seed", SEEDS)
def test_blocks_at_random_places_are_not_periodic(seed):
    case = Case(seed)
    for begin in case.rng.choice(case.size, case.between(4, 12)):
        case.spoil(slice(begin, begin + case.between(10, 80)))
    case.patterns("scattered")


def kinds(actual, golden, **tolerance):
    return [pattern.kind for pattern in tileprobe.compare(actual, golden, **tolerance).patterns]


def normal(*shape):
    return np.random.default_rng(1).standard_normal(shape).astype(np.float32)


def changed(array, where, value):
    array = array.copy()
    array[where] = value
    return array


def test_a_constant_tensor_is_neither_shifted_nor_transposed():
    ones = np.ones((64, 64), np.float32)
    assert kinds(changed(ones, slice(10, 20), 7), ones) == ["block"]
    assert kinds(ones * 2, ones) == ["scaled"]
    steps = np.repeat(np.float32([1, 2]), 2048)
    assert kinds(changed(steps, slice(100, 300), 2), steps) == ["block"]


def test_a_symmetric_matrix_is_not_transposed():
    golden = normal(64, 64) + normal(64, 64).T
    assert kinds(golden.T + 1, golden) == ["scattered"]


def test_an_offset_is_not_a_shift_a_factor_or_rounding():
    ramp = np.arange(4096, dtype=np.float32)
    assert kinds(ramp + 300, ramp) == ["scattered"]
    assert kinds(changed(ramp, slice(-8, None), ramp[-8:] + 1), ramp) == ["tail"]
    assert kinds(normal(4096) + 105, normal(4096) + 100) == ["scattered"]
    assert kinds(normal(4096) + 0.002, normal(4096)) == ["scattered"]


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64])
def test_a_ramp_that_is_shifted(dtype):
    ramp = np.arange(4096).astype(dtype)
    assert tileprobe.compare(np.roll(ramp, 8), ramp).patterns[0].shift == 8


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.float16])
@pytest.mark.parametrize("shift", [-3, 150_001])
def test_few_values_shifted_far(dtype, shift):
    golden = np.random.default_rng(2).integers(0, 2 if dtype == np.bool_ else 10, 400_000).astype(dtype)
    assert tileprobe.compare(np.roll(golden, shift), golden).patterns[0].shift == shift


def test_smooth_data_shifted_under_noise():
    golden = np.sin(np.linspace(0, 9, 20_000) ** 1.5)
    found = tileprobe.compare(np.roll(golden, 640).astype(np.float16), golden).patterns[0]
    assert (found.kind, found.shift) == ("shifted", 640)


def test_the_structure_of_the_golden_is_not_a_pattern_of_the_error():
    causal = np.triu(normal(64, 64))
    assert kinds(causal * 2, causal) == ["scaled"]
    assert kinds(causal * 0, causal) == ["zeros"]
    ramp = np.arange(8192, dtype=np.float32)
    assert kinds(ramp.astype(np.float16).astype(np.float32), ramp) == ["rounding"]


def test_a_small_error_in_one_place_is_not_rounding():
    golden = normal(4096)
    assert kinds(changed(golden, slice(-64, None), golden[-64:] + 0.002 * golden[:64]), golden) == ["tail"]


def test_a_period_is_the_fundamental_one():
    golden = normal(1 << 16)
    index = np.arange(golden.size)
    for wrong, period in [
        (np.isin(index % 96, [0, 48, 49]), 96),
        (index % 100 != 7, 100),
        (index // 2048 % 2 == 1, 4096),
        (np.isin(index % 1000, np.random.default_rng(3).choice(1000, 300)), 1000),
        ((index % 50 == 0) & (index > 20_000) & (index < 30_000), 50),
    ]:
        assert tileprobe.compare(golden + wrong, golden).patterns[0].period == period


def test_small_tensors():
    golden = normal(32)
    assert kinds(changed(golden, slice(-3, None), 0), golden) == ["tail", "zeros"]
    assert kinds(changed(golden, slice(None, None, 4), 9), golden) == ["periodic"]
    assert kinds(changed(golden, 5, 9), golden) == ["scattered"]
    assert kinds(np.roll(golden, 2), golden) == ["shifted"]
    assert kinds(golden[:9].reshape(3, 3).T, golden[:9].reshape(3, 3)) == ["transposed"]


def test_integers_that_are_off_by_one():
    values = normal(4096) * 30
    assert kinds(np.trunc(values).astype(np.int8), np.rint(values).astype(np.int8))[0] == "rounding"
