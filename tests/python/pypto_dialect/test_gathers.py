import pytest
import torch
from boxes import Draw, assert_same, crop
from kernels import evaluate

import tileprobe.pypto as pypto

DTYPES = [torch.float32, torch.float16, torch.bfloat16, torch.int32, torch.int16]
INDICES = [torch.int32, torch.int64]


def test_gather_matches_torch():
    draw = Draw(1)
    for _ in range(40):
        shape = draw.shape(1, 5)
        x, valid, dim = draw.whole(shape, draw.choice(DTYPES), -99, 99), draw.valid(shape), draw.dim(shape)
        index_shape = draw.valid(valid)
        index_shape[dim] = draw.randint(1, 20)
        index, index_valid = draw.whole(index_shape, draw.choice(INDICES), 0, valid[dim]), draw.valid(index_shape)
        actual = evaluate(lambda a, i: pypto.gather(a, dim, i), x, index, valid=[valid, index_valid])
        assert_same(actual, x.gather(dim, crop(index, index_valid).long()))


def test_index_select_puts_the_axes_of_the_indices_in_place_of_one():
    draw = Draw(2)
    for _ in range(40):
        shape, index_shape = draw.shape(), draw.shape(1, 2)
        x, valid = draw.whole(shape, draw.choice([*DTYPES, torch.int8]), -99, 99), draw.valid(shape)
        dim = draw.randrange(len(shape))
        index, index_valid = draw.whole(index_shape, draw.choice(INDICES), 0, valid[dim]), draw.valid(index_shape)
        actual = evaluate(lambda a, i: pypto.index_select(a, dim, i), x, index, valid=[valid, index_valid])
        assert_same(actual, crop(x, valid)[(*[slice(None)] * dim, crop(index, index_valid).long())])


@pytest.mark.parametrize(
    ("mode", "first", "step"), [(1, 0, 2), (2, 1, 2), (3, 0, 4), (4, 1, 4), (5, 2, 4), (6, 3, 4), (7, 0, 1)]
)
def test_gathermask_keeps_one_element_of_each_whole_group(mode, first, step):
    draw = Draw(mode)
    for _ in range(5):
        shape = draw.shape()
        shape[-1] *= 4
        x, valid = draw.whole(shape, draw.choice(DTYPES), -99, 99), draw.valid(shape)
        expected = crop(x, valid)[..., first::step][..., : valid[-1] // step]
        assert_same(evaluate(lambda a: pypto.gathermask(a, mode), x, valid=valid), expected)


def test_triangles_take_a_diagonal_that_is_known_at_run_time():
    draw = Draw(3)
    for _ in range(30):
        shape = draw.shape(2, 5)
        x, valid = draw.whole(shape, draw.choice([*DTYPES, torch.int8])), draw.valid(shape)
        diagonal = draw.choice([draw.randint(-6, 6), draw.randint(-100, 100)])
        held = torch.tensor([diagonal], dtype=torch.int32)
        upper, lower = evaluate(lambda a, d: (a.triu(d[0]), a.tril(diagonal)), x, held, valid=[valid, None])
        assert_same(upper, crop(x, valid).triu(diagonal))
        assert_same(lower, crop(x, valid).tril(diagonal))


def test_paged_gathers_follow_the_block_table_beyond_a_view():
    draw = Draw(4)
    for _ in range(10):
        block, count, width = draw.choice([1, 3, 16]), draw.randint(1, 20), draw.randint(1, 12)
        cache, table = draw.normal([9 * block, 16], draw.choice(DTYPES[:3])), draw.whole([1, 5], torch.int32, 0, 9)
        tokens, live = draw.whole([1, count], torch.int32, 0, 5 * block), draw.randint(1, count)
        expected = cache.view(9, block, 16)[table[0].long()].flatten(0, 1)[tokens[0, :live].long()]
        tokens[0, live:] = -1
        in_ub, in_l1 = torch.zeros(2, count, width, dtype=cache.dtype)

        tensors = [pypto.from_torch(tensor) for tensor in (cache, tokens, table, in_ub, in_l1)]
        with pypto.options(), pypto.function("paged", *tensors):
            pypto.set_vec_tile_shapes(8, 16)
            paging = pypto.view(tensors[1], [1, count], [0, 0], valid_shape=[1, live]), tensors[2], block
            tensors[3][0:, 0:] = pypto.experimental.gather_in_ub(tensors[0][0:1, 4 : 4 + width], *paging, -2)
            tensors[4][0:, 0:] = pypto.experimental.gather_in_l1(tensors[0], *paging, width, True, True)
        pypto.runtime._device_run_once_data_from_host(*tensors)

        assert_same(in_ub[:live], expected[:, 4 : 4 + width])
        assert_same(in_l1[:live], expected[:, :width])
        assert not in_ub[live:].any()


@pytest.mark.parametrize(
    ("function", "index", "code"),
    [
        (lambda a, i: pypto.gather(a, 1, i), torch.zeros(3, 2).int(), "FC0000"),
        (lambda a, i: pypto.gather(a, 1, i), torch.zeros(2).int(), "FC0002"),
        (lambda a, i: pypto.gather(a, 1, i), torch.zeros(2, 2).short(), "FC0001"),
        (lambda a, i: pypto.index_select(a, 0, i), torch.zeros(1, 1, 1).int(), "FC0002"),
        (lambda a, i: pypto.gathermask(a, 3), torch.zeros(1), "FC0000"),
        (lambda a, i: pypto.gathermask(a, 8), torch.zeros(1), "FC0000"),
        (lambda a, i: pypto.triu(i), torch.zeros(4), "FC0002"),
    ],
)
def test_what_upstream_rejects_is_rejected(function, index, code):
    with pytest.raises(pypto.error.PyptoError, match=code):
        evaluate(function, torch.ones(2, 6), index)
