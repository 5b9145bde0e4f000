import math

import pytest
import torch
from boxes import Draw, assert_same, crop
from kernels import evaluate

import tileprobe.pypto as pypto


def awkward(draw, shape, dtype=torch.float32):
    """Many ties, and some NaNs, infinities and negative zeros."""
    x = draw.whole(shape, dtype)
    for plain, special in ((9, math.nan), (8, math.inf), (-9, -math.inf), (1, -0.0)):
        x[x == plain] = special
    return x


def test_topk_is_the_head_of_a_stable_sort():
    draw = Draw(1)
    for _ in range(40):
        shape = [*draw.shape()[:-1], draw.randint(1, 70)]
        x, valid, largest = awkward(draw, shape), draw.valid(shape), draw.random() < 0.5
        k = draw.randint(1, valid[-1])
        values, indices = evaluate(lambda a: pypto.topk(a, k, -1, largest), x, valid=valid)
        expected = crop(x, valid).sort(stable=True, descending=largest)
        assert_same(values, expected.values[..., :k])
        assert_same(indices, expected.indices[..., :k].int())


def test_topk_of_too_few_valid_elements_ends_in_the_worst_value():
    values, indices = evaluate(lambda a: pypto.topk(a, 3), torch.arange(8.0), valid=[2])
    assert (values.tolist(), indices.tolist()) == ([1, 0, -math.inf], [1, 0, 2])


def test_argsort_is_stable():
    draw = Draw(2)
    for _ in range(40):
        shape = draw.shape()
        x, valid = awkward(draw, shape, draw.choice([torch.float32, torch.float16])), draw.valid(shape)
        dim, descending = draw.randrange(len(shape) == 4, len(shape)), draw.random() < 0.5
        actual = evaluate(lambda a: pypto.argsort(a, dim, descending), x, valid=valid)
        assert_same(actual, crop(x, valid).argsort(dim=dim, descending=descending, stable=True).int())


def test_sort32_sorts_groups_of_pairs_and_mrgsort_merges_them():
    draw = Draw(3)
    for _ in range(15):
        shape = [*draw.shape()[:-1], draw.randint(1, 130)]
        x, valid, start = awkward(draw, shape), draw.valid(shape), draw.randint(0, 1000)
        grouped, merged = evaluate(lambda a: (a.sort32(start), a.sort32(start).mrgsort(32)), x, valid=valid)
        for pairs, group in ((grouped, 32), (merged, shape[-1])):
            parts = [part.sort(stable=True, descending=True) for part in crop(x, valid).split(group, -1)]
            places = torch.cat([start + n * group + part.indices for n, part in enumerate(parts)], -1)
            assert_same(pairs[..., 0::2], torch.cat([part.values for part in parts], -1))
            assert_same(pairs.view(torch.int32)[..., 1::2], places.int())


def with_small_tile(a):
    pypto.set_vec_tile_shapes(16)
    return pypto.argsort(a)


@pytest.mark.parametrize(
    ("function", "x", "code"),
    [
        (lambda a: pypto.topk(a, 1), torch.ones(8, dtype=torch.float16), "FC0001"),
        (lambda a: pypto.topk(a, 1, 0), torch.ones(2, 8), "FC0000"),
        (lambda a: pypto.topk(a, 9), torch.ones(8), "FC0000"),
        (lambda a: pypto.topk(a, 1, algo=pypto.TopKAlgo.RADIX_SELECT), torch.ones(8), "950"),
        (lambda a: pypto.argsort(a, 0), torch.ones(2, 1, 1, 8), "FC0000"),
        (with_small_tile, torch.ones(8), "FC1001"),
    ],
)
def test_what_upstream_rejects_is_rejected(function, x, code):
    with pytest.raises(pypto.error.PyptoError, match=code):
        evaluate(function, x)
