import math

import numpy as np
import pytest
import torch
from boxes import Draw, assert_same, crop
from kernels import evaluate

import tileprobe.pypto as pypto

FLOATS = [torch.float32, torch.float16, torch.bfloat16]
INTEGERS = [torch.int32, torch.int16]


def along(function, x, dim, keepdim):
    return function(x, dim, keepdim=keepdim or x.dim() == 1)


@pytest.mark.parametrize(
    ("name", "dtypes", "low", "high"),
    [
        ("sum", [torch.float32, torch.bfloat16, *INTEGERS], -3, 4),
        ("prod", [torch.float32, *INTEGERS], -2, 3),
        ("amax", FLOATS + INTEGERS, -99, 100),
        ("amin", FLOATS + INTEGERS, -99, 100),
        ("argmax", FLOATS, -9, 10),
        ("argmin", FLOATS, -9, 10),
    ],
)
def test_reductions_match_torch(name, dtypes, low, high):
    draw = Draw(1)
    for _ in range(40):
        shape = draw.shape()
        x, valid = draw.whole(shape, draw.choice(dtypes), low, high), draw.valid(shape)
        dim, keepdim = draw.dim(shape), draw.random() < 0.5
        if name == "prod":
            x[x == 0] = 1
        actual = evaluate(lambda a: getattr(pypto, name)(a, dim, keepdim), x, valid=valid)
        expected = along(getattr(torch, name), crop(x, valid), dim, keepdim)
        assert_same(actual, expected.to(torch.int32 if name.startswith("arg") else x.dtype))


def documented_sum(x, valid, tile):
    """Sums axis 0 as docs/pypto-ops.md says. Padding is -0, which changes no sum."""
    padded = np.full((-(-len(x) // tile) * tile, *x.shape[1:]), -0.0, np.float32)
    padded[:valid] = x[:valid]
    tiles = padded.reshape(-1, tile, *x.shape[1:])
    power = 2 ** int(math.log2(len(tiles)))
    tiles, rest = tiles[:power], tiles[power:]
    while len(tiles) > 1:
        half = len(tiles) // 2
        tiles = tiles[:half] + tiles[half:]
        if len(rest) >= half:
            tiles, rest = tiles + rest[:half], rest[half:]
    level = list(tiles[0])
    while len(level) > 1:
        level = [level[i] + level[i + 1] if i + 1 < len(level) else level[i] for i in range(0, len(level), 2)]
    return level[0]


@pytest.mark.parametrize(("others", "dim"), [([3], 1), ([40], 0), ([3], 0), ([2, 17], 1), ([1100], 0), ([700], 1)])
def test_a_sum_has_the_bits_of_the_documented_tree(others, dim):
    draw = Draw(2)
    for _ in range(12):
        length, tile = draw.randint(1, 300), draw.choice([1, 3, 8, 16, 24, 64, 512])
        shape = [*others[:dim], length, *others[dim:]]
        x, valid = draw.normal(shape), draw.valid(shape)

        def total(a):
            pypto.set_vec_tile_shapes(*[tile if axis == dim else 8 for axis in range(a.dim)])
            return pypto.sum(a, dim)

        lines = crop(x, [*valid[:dim], length, *valid[dim + 1 :]]).movedim(dim, 0).numpy()
        assert_same(evaluate(total, x, valid=valid), torch.from_numpy(documented_sum(lines, valid[dim], tile)))


def test_an_empty_axis_gives_the_identity():
    def all_kinds(a):
        return [kind(a, 1) for kind in (pypto.sum, pypto.prod, pypto.amax, pypto.amin, pypto.argmax)]

    floats = evaluate(all_kinds, torch.ones(2, 8), valid=[1, 0])
    assert [result.item() for result in floats] == [0, 1, -math.inf, math.inf, 0]
    assert evaluate(lambda a: pypto.amax(a, 1), torch.ones(2, 8, dtype=torch.int16), valid=[1, 0]).item() == -32768


def test_the_first_nan_wins_and_zeros_tie():
    x = torch.tensor([[1, math.nan, math.inf, math.nan], [-0.0, 0.0, 0.0, -0.0]])
    highest, lowest, most = evaluate(lambda a: (pypto.argmax(a), pypto.argmin(a), pypto.amax(a, 1)), x)
    assert highest.tolist() == lowest.tolist() == [1, 0]
    assert most[0].isnan()


def test_running_totals_round_in_fp32_from_left_to_right():
    draw = Draw(3)
    for _ in range(30):
        shape = draw.shape()
        x, valid, dim = draw.normal(shape, draw.choice(FLOATS)), draw.valid(shape), draw.dim(shape)
        results = evaluate(lambda a: (pypto.cumsum(a, dim), pypto.cumprod(a, dim)), x, valid=valid)
        for actual, oracle in zip(results, (np.cumsum, np.cumprod), strict=True):
            assert_same(actual, torch.from_numpy(oracle(crop(x, valid).float().numpy(), dim)).to(x.dtype))


def test_running_sums_of_integers_are_int64_but_wrap_as_int32():
    assert_same(
        evaluate(lambda a: a.cumsum(0), torch.full([2], 30000, dtype=torch.int16)), torch.tensor([30000, 60000])
    )
    assert evaluate(lambda a: a.cumsum(0), torch.full([2], 2**30, dtype=torch.int32)).tolist() == [2**30, -(2**31)]


def test_var_matches_torch():
    draw = Draw(4)
    for _ in range(30):
        shape = [size + 2 for size in draw.shape()]
        x = draw.normal(shape, draw.choice(FLOATS))
        dims = draw.sample(range(len(shape)), draw.randint(1, len(shape)))
        valid = [size if axis in dims else draw.randint(1, size) for axis, size in enumerate(shape)]
        options = {"correction": draw.choice([0, 1, 1.5]), "keepdim": draw.random() < 0.5}
        actual = evaluate(lambda a: pypto.var(a, None if len(dims) == a.dim else dims, **options), x, valid=valid)
        torch.testing.assert_close(actual, torch.atleast_1d(crop(x, valid).double().var(dims, **options)).to(x.dtype))


@pytest.mark.parametrize(
    ("function", "x", "code"),
    [
        (lambda a: pypto.sum(a, 0), torch.ones(8, dtype=torch.float16), "FC0001"),
        (lambda a: pypto.prod(a, 0), torch.ones(8, dtype=torch.bfloat16), "FC0001"),
        (lambda a: pypto.amax(a, 0), torch.ones(8, dtype=torch.int8), "FC0001"),
        (lambda a: pypto.cumprod(a, 0), torch.ones(8, dtype=torch.int32), "FC0001"),
        (lambda a: pypto.sum(a, 1), torch.ones(8), "FC0000"),
        (lambda a: pypto.sum(a, 0), torch.ones(1, 1, 1, 1, 8), "FC0002"),
        (lambda a: pypto.var(a, [1, 1]), torch.ones(2, 8), "FC0000"),
    ],
)
def test_what_upstream_rejects_is_rejected(function, x, code):
    with pytest.raises(pypto.error.PyptoError, match=code):
        evaluate(function, x)
