import itertools
import math

import pytest
import torch
from boxes import Draw, assert_same, crop
from kernels import evaluate

import tileprobe.pypto as pypto

DTYPES = [torch.float32, torch.float16, torch.bfloat16, torch.int32, torch.int16]
INDICES = [torch.int32, torch.int64]


def in_place(function, target, *others, valid):
    """Runs `function` on the memory of `target`, whose first axis is dynamic, and on views of the others."""
    tensors = [pypto.from_torch(target, dynamic_axis=[0]), *map(pypto.from_torch, others)]
    with pypto.options(), pypto.function("in_place", *tensors):
        pypto.set_vec_tile_shapes(*[16] * 5)
        views = [
            pypto.view(x, x.shape, [0] * x.dim, valid_shape=box) for x, box in zip(tensors[1:], valid, strict=True)
        ]
        function(tensors[0], *views)
    pypto.runtime._device_run_once_data_from_host(*tensors)


@pytest.mark.parametrize("reduce", [None, "add", "multiply"])
def test_scatter_goes_through_its_indices_in_order(reduce):
    draw = Draw(1)
    for _ in range(25):
        shape, dtype = draw.shape(), draw.choice([*DTYPES, torch.int8])
        x, valid, dim = draw.whole(shape, dtype), draw.valid(shape), draw.dim(shape)
        index_shape = draw.valid(valid)
        index_shape[dim] = draw.randint(1, 4)
        index, index_valid = draw.whole(index_shape, draw.choice(INDICES), 0, valid[dim]), draw.valid(index_shape)
        src, by_scalar = draw.whole([size + 1 for size in index_shape], dtype), draw.random() < 0.3

        def both(a, i, s):
            copy = pypto.scatter(a, dim, i, 3.0 if by_scalar else s, reduce=reduce)
            a.scatter_(dim, i, 3.0 if by_scalar else s, reduce=reduce)
            return copy, a

        expected, values = crop(x, valid).double().numpy(), src.double().numpy()
        for place in itertools.product(*map(range, index_valid)):
            goal, value = list(place), 3 if by_scalar else values[place]
            goal[dim] = int(index[place])
            old = expected[tuple(goal)]
            expected[tuple(goal)] = {None: value, "add": old + value, "multiply": old * value}[reduce]
        for actual in evaluate(both, x, index, src, valid=[valid, index_valid, None]):
            assert_same(actual, torch.from_numpy(expected).long().to(dtype))


@pytest.mark.parametrize("rank", [2, 4])
def test_scatter_update_writes_rows_in_place_and_skips_negative_slots(rank):
    draw = Draw(rank)
    for _ in range(15):
        dtype, width, index_shape = draw.choice(DTYPES), draw.randint(1, 40), [draw.randint(1, 4), draw.randint(1, 4)]
        cache, src = draw.whole([5, 3, 1, width], dtype), draw.whole([*index_shape, 1, width], dtype)
        index, valid = draw.whole(index_shape, draw.choice([*INDICES, torch.int16]), -2, 15), draw.valid(index_shape)
        expected = cache.clone()
        for place in itertools.product(*map(range, valid)):
            if index[place] >= 0:
                expected.view(15, 1, width)[int(index[place])] = src[place]

        given = (cache, index, src) if rank == 4 else (cache.view(-1, width), index, src.view(-1, width))
        in_place(lambda c, i, s: c.move(pypto.scatter_update(c, -2, i, s)), *given, valid=[valid, None])
        assert_same(cache, expected)


@pytest.mark.parametrize("accumulate", [False, True])
def test_index_put_takes_a_vector_for_each_leading_axis(accumulate):
    draw = Draw(3)
    for _ in range(25):
        shape, dtype, count = draw.shape(), draw.choice([*DTYPES, torch.int64]), draw.randint(1, 12)
        axes, live = draw.randint(1, len(shape)), draw.randint(1, count)
        x, values = draw.whole(shape, dtype), draw.whole([count, *shape[axes:]], dtype)
        indices = [draw.whole([count], draw.choice([*INDICES, torch.uint8]), 0, size) for size in shape[:axes]]
        expected = x.clone()
        for n in range(live):
            place = tuple(int(index[n]) for index in indices)
            expected[place] = values[n] + (expected[place] if accumulate else 0)

        valid = [[live, *shape[axes:]], *[[live]] * axes]
        in_place(lambda t, v, *i: pypto.index_put_(t, i, v, accumulate), x, values, *indices, valid=valid)
        assert_same(x, expected)


def test_every_form_of_index_add_matches_torch():
    draw = Draw(4)
    for _ in range(25):
        shape, dtype, count = draw.shape(1, 5), draw.choice(DTYPES), draw.randint(1, 12)
        dim, live, alpha = draw.randrange(len(shape)), draw.randint(1, count), draw.choice([1, -2])
        x, index = draw.whole(shape, dtype), draw.whole([count], draw.choice(INDICES), 0, shape[dim])
        source = draw.whole([*shape[:dim], count, *shape[dim + 1 :]], dtype)
        valid = [[live], [*shape[:dim], live, *shape[dim + 1 :]]]
        expected = x.index_add(dim, index[:live], crop(source, valid[1]), alpha=alpha)

        def forms(a, i, s):
            return [
                add(a, dim, i, s, alpha=alpha) for add in (pypto.index_add, pypto.index_add_ub, pypto.index_add__ub)
            ]

        for actual in evaluate(forms, x, index, source, valid=[None, *valid]):
            assert_same(actual, expected)
        in_place(lambda t, i, s: t.index_add_(dim, i, s, alpha=alpha), x, index, source, valid=valid)
        assert_same(x, expected)


def test_index_add_rounds_a_16_bit_element_once_and_index_put_at_every_step():
    index, ones = torch.zeros(4, dtype=torch.int32), torch.ones(4, dtype=torch.float16)
    added, put = torch.full([2, 1], 2048, dtype=torch.float16)
    in_place(lambda t, i, v: t.index_add_(0, i, v), added, index, ones, valid=[None, None])
    in_place(lambda t, i, v: pypto.index_put_(t, (i,), v, True), put, index, ones, valid=[None, None])
    assert (added.item(), put.item()) == (2052, 2048)


@pytest.mark.parametrize("valid", [[0, 8], [4, 0]])
def test_empty_operands_give_empty_results(valid):
    def everything(a, i):
        picked = [a.gather(0, i), a.gathermask(1), a.triu(), a.cumsum(1), pypto.argsort(a), a.sort32().mrgsort(32)]
        return [*picked, a.scatter(1, i, a), pypto.one_hot(i, 3), pypto.scatter_update(a, -2, i[0:4, 0:1], a)]

    results = evaluate(everything, torch.ones(4, 8), torch.zeros(4, 8, dtype=torch.int32), valid=valid)
    assert [result.numel() for result in results] == [0] * 9


def test_a_traced_function_takes_flat_memory_for_a_cache():
    cache, index, rows = pypto.tensor([3, 2]), pypto.tensor([1, 1], pypto.DT_INT64), pypto.tensor([1, 2])
    with pypto.options(), pypto.function("flat", cache, index, rows):
        pypto.scatter_update(cache, -2, index, rows)
    flat = torch.zeros(6)
    pypto.runtime._device_run_once_data_from_host(*map(pypto.from_torch, (flat, torch.tensor([1]), torch.ones(2))))
    assert flat.tolist() == [0, 0, 1, 1, 0, 0]


def test_one_hot_matches_torch():
    draw = Draw(5)
    for _ in range(15):
        shape, classes = draw.shape(1, 3), draw.randint(1, 20)
        x, valid = draw.whole(shape, draw.choice([*INDICES, torch.int8, torch.int16]), 0, classes), draw.valid(shape)
        actual = evaluate(lambda a: pypto.one_hot(a, classes), x, valid=valid)
        assert_same(actual, torch.nn.functional.one_hot(crop(x, valid).long(), classes))


@pytest.mark.parametrize(
    ("function", "code"),
    [
        (lambda a, i: pypto.scatter(a, 0, a, 1.0), "F00001"),
        (lambda a, i: pypto.scatter(a, 0, i, 1.0, reduce="max"), "F00002"),
        (lambda a, i: pypto.scatter(a, 0, i, 1.0), "FC0002"),
        (lambda a, i: pypto.scatter_update(a, 0, i, a), "F00002"),
        (lambda a, i: pypto.scatter_update(a, -2, i, a), "FC0000"),
        (lambda a, i: pypto.index_add_(a, 1, i, a), "FC0000"),
        (lambda a, i: pypto.index_add_(a, 0, i, a, alpha=math.inf), "FC2001"),
        (lambda a, i: pypto.index_put_(a, (i, i), a), "FC0000"),
        (lambda a, i: pypto.one_hot(i, -1), "F00003"),
    ],
)
def test_what_upstream_rejects_is_rejected(function, code):
    with pytest.raises(pypto.error.PyptoError, match=code):
        evaluate(function, torch.ones(2, 6), torch.zeros(2, dtype=torch.int32))
