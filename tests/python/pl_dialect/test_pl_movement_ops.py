"""Transfers, arrangements, products, gathers, scatters and sorts, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from pl_op_bench import BF16, assert_same, cut, pl, run, sample, scratch, whole

from tileprobe.pl import scalars
from tileprobe.pl.enums import AtomicType, DataType, MaskPattern, Mem, PadValue, TensorLayout
from tileprobe.pl.errors import InvalidOperationError

FP32, INT32 = DataType.FP32, DataType.INT32
PATTERNS = {"P0101": (0, 2), "P1010": (1, 2), "P0001": (0, 4), "P0010": (1, 4), "P0100": (2, 4), "P1000": (3, 4)}
PATTERNS["P1111"] = (0, 1)


def normal(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(dtype)


def indices(high, *shape, low=0):
    return np.random.default_rng(high).integers(low, high, shape, np.int32)


def assembled(x):
    target = pl.load(x, [0, 0], [8, 16], [2, 16])
    return pl.assemble(target, pl.load(x, [5, 0], [3, 16]), [2, 0])


def filled_in_place(x):
    tile = whole(x, [8, 5])
    pl.tile.fillpad_inplace(tile)
    return tile


def with_element_copied(x):
    return pl.write(whole(x), [0, 1], pl.read(x, [3, 4]))


def padded(x, shape, value):
    return np.pad(x, [(0, to - has) for to, has in zip(shape, x.shape, strict=True)], constant_values=value)


# Each on an array of 8 by 16.
MOVES = {
    "load": (lambda x: pl.load(x, [2, 4], [4, 8], [3, 5]), lambda x: x[2:5, 4:9]),
    "load, clamped": (lambda x: pl.load(x, [6, 12], [4, 8], clamp=True), lambda x: x[6:, 12:]),
    "slice": (lambda x: pl.slice(x, [4, 8], [1, 2]), lambda x: x[1:5, 2:10]),
    "slice of a tail": (lambda x: pl.slice(whole(x, [5, 9]), [4, 8], [2, 4]), lambda x: x[2:5, 4:9]),
    "slice, dropping": (lambda x: pl.slice(x, [1, 8], [3, 2], drop_dims=[0]), lambda x: x[3, 2:10]),
    "extract": (lambda x: pl.tile.extract(whole(x), 2, 8, [4, 8], target_memory=Mem.Left), lambda x: x[2:6, 8:]),
    "move": (lambda x: pl.move(whole(x, [3, 3]), Mem.Mat), lambda x: x[:3, :3]),
    "assemble": (assembled, lambda x: np.vstack([x[:2], x[5:]])),
    "set_validshape": (lambda x: pl.set_validshape(whole(x), 3, 7), lambda x: x[:3, :7]),
    "widened again": (lambda x: pl.set_validshape(pl.set_validshape(whole(x), 3, 7), 8, 9), lambda x: x[:, :9]),
    "reshape": (lambda x: pl.reshape(x, [4, 2, 16]), lambda x: x.reshape(4, 2, 16)),
    "reshape of a tail": (lambda x: pl.reshape(whole(x, [6, 16]), [4, 32]), lambda x: x[:6].reshape(3, 32)),
    "reshape by a unit axis": (lambda x: pl.reshape(whole(x, [6, 9]), [8, 1, 16]), lambda x: x[:6, None, :9]),
    "transpose": (lambda x: pl.transpose(whole(x, [6, 9]), 0, -1), lambda x: x[:6, :9].T),
    "transpose_view": (lambda x: pl.tile.transpose_view(whole(x)), lambda x: x.T),
    "view": (lambda x: pl.tensor.view(x, [16, 8], layout=TensorLayout.DN), lambda x: x.T),
    "reinterpret_view": (lambda x: pl.reinterpret_view(whole(x), DataType.INT16), lambda x: x.view(np.int16)),
    "concat": (lambda x: pl.concat(x, pl.neg(x)), lambda x: np.hstack([x, -x])),
    "fillpad": (lambda x: pl.fillpad(whole(x, [5, 9]), PadValue.min), lambda x: padded(x[:5, :9], x.shape, -np.inf)),
    "fillpad_inplace": (filled_in_place, lambda x: padded(x[:, :5], x.shape, 0)),
    "fillpad_expand": (lambda x: pl.fillpad_expand(x, [9, 32], np.inf), lambda x: padded(x, [9, 32], np.inf)),
    "read and write": (with_element_copied, lambda x: np.where(x == x[0, 1], x[3, 4], x)),
    "gather_row": (
        lambda x: pl.gather_row(pl.full([16, 2], FP32, 0), x, [0, 1], [5, 0], [1, 16], transpose=True),
        lambda x: np.stack([0 * x[5], x[5]], 1),
    ),
    "full": (lambda x: pl.tile.full([2, 3], dtype=FP32, value=1.5), lambda x: np.full((2, 3), 1.5, np.float32)),
    "init_value": (lambda x: pl.create_tensor([2, 3], INT32, init_value=7), lambda x: np.full((2, 3), 7, np.int32)),
    "arange": (lambda x: pl.arange(9, [1, 5], descending=True), lambda x: np.arange(9, 4, -1, np.int32)[None]),
    "tri": (lambda x: pl.tri(1, [8, 16], [5, 9], FP32, upper=True), lambda x: np.triu(np.ones_like(x[:5, :9]), 1)),
}


@pytest.mark.parametrize("name", MOVES)
def test_move(name):
    kernel, reference = MOVES[name]
    assert_same(run(kernel, normal(8, 16)), reference(normal(8, 16)))


def test_widening_a_load_does_not_bring_back_the_tensor():
    x = normal(8, 16)
    assert not np.any(run(lambda x: pl.set_validshape(whole(x, [8, 4]), 8, 16), x)[:, 4:] == x[:, 4:])


@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16, np.int32, np.int8])
@pytest.mark.parametrize("atomic", AtomicType)
def test_store_writes_or_adds_the_valid_rectangle(dtype, atomic):
    x, valid = sample(np.random.default_rng(2), dtype)
    out = np.ones((2, x.shape[0] + 1, x.shape[1] + 2), dtype)
    expected = out.copy()
    cut(expected[1, 1:, 2:], valid)[:] = cut(x, valid) + dtype(atomic)
    assert_same(run(lambda x, y: pl.store(whole(x, valid), [1, 1, 2], y, atomic=atomic), x, out), expected)


def test_store_unflattens():
    x = normal(6, 8)
    found = run(lambda x, y: pl.tile.store(whole(x), [0, 0, 0], y, [2, 3, 8]), x, np.zeros((2, 3, 8), np.float32))
    assert_same(found, x.reshape(2, 3, 8))


def test_store_through_a_transposed_view():
    x, out = normal(4, 8), np.zeros((8, 4), np.float32)
    run(lambda x, y: pl.store(whole(x), [0, 0], pl.tensor.view(y, layout=TensorLayout.DN)), x, out)
    assert_same(out, x.T)


def test_expand_clone():
    x = normal(2, 1, 8)
    assert_same(run(pl.expand_clone, x, np.zeros((2, 3, 8), np.float32)), x.repeat(3, 1))


def test_random_is_repeatable_and_spread():
    def draw(key, counter):
        return run(lambda: pl.tile.random(key, -7, counter, 0, 3, 4, [16, 256]))

    assert_same(draw(1, 2), draw(1, 2))
    assert not np.any(draw(1, 2) == draw(2, 2))
    assert not np.any(draw(1, 2) == draw(1, 3))
    assert np.abs(np.unpackbits(draw(1, 2).view(np.uint8)).reshape(-1, 32).mean(0) - 0.5).max() < 0.04


def product(a, b, start=0):
    dtype = np.int32 if a.dtype == np.int8 else np.float32
    return (a.astype(np.float64) @ b.astype(np.float64) + start).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16, np.int8])
def test_products(dtype):
    a, b = ((3 * normal(*shape)).astype(dtype) for shape in ((16, 32), (32, 24)))
    acc = product(a, b)[::-1].copy()
    row, bias = a[:1], acc[:1]
    for kernel, arrays, expected in [
        (pl.matmul, (a, b), product(a, b)),
        (lambda a, b: pl.matmul(a, b, a_trans=True, b_trans=True), (a.T.copy(), b.T.copy()), product(a, b)),
        (pl.matmul, (np.stack([a, a[::-1]]), b), product(np.stack([a, a[::-1]]), b)),
        (pl.matmul, (a[0], b), product(a[0], b)),
        (lambda a, b: pl.matmul(whole(a, [9, 20]), whole(b, [20, 7])), (a, b), product(a[:9, :20], b[:20, :7])),
        (pl.matmul_acc, (acc, a, b), product(a, b, acc)),
        (lambda *xs: pl.tile.batch_matmul_acc(*map(whole, xs)), (acc[None], a[None], b), product(a, b, acc)[None]),
        (lambda *xs: pl.matmul_bias(*map(whole, xs)), (a, b, bias), product(a, b, bias)),
        (lambda *xs: pl.gemv_bias(*map(whole, xs)), (row, b, bias), product(row, b, bias)),
        (lambda *xs: pl.gemv_acc(pl.gemv(*map(whole, xs)), *map(whole, xs)), (row, b), 2 * product(row, b)),
    ]:
        found = run(kernel, *arrays)
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(found, expected, atol=2e-4)


@pytest.mark.parametrize("step", [0, 1])
def test_init_cond_accumulates_into_a_slice_in_place(step):
    acc, a, b = indices(9, 8, 4), indices(5, 4, 6).astype(np.int8), indices(7, 6, 4).astype(np.int8)

    def kernel(acc, a, b, steps):
        tile, is_first = whole(acc), scalars.binary("eq", pl.read(steps, [0]), 0)
        pl.tile.matmul_acc(pl.slice(tile, [4, 4], [4, 0]), whole(a), whole(b), is_first)
        return tile

    assert_same(run(kernel, acc, a, b, np.int32([step])), np.vstack([acc[:4], product(a, b, step * acc[4:])]))


def test_a_store_narrows_the_product():
    a, b = (indices(40, 16, 16).astype(np.float16) for _ in range(2))
    found = run(lambda a, b, y: pl.assemble(y, pl.matmul(a, b), [0, 0]), a, b, np.zeros_like(a))
    assert_same(found, product(a, b).astype(np.float16))


def test_scaled_product():
    a, b = (normal(*shape, dtype=ml_dtypes.float8_e4m3fn) for shape in ((16, 64), (64, 32)))
    left, right = 2.0 ** indices(3, 16, 2, low=-2), 2.0 ** indices(4, 2, 32, low=-2)
    expected = product(a.astype(float) * left.repeat(32, 1), b.astype(float) * right.repeat(32, 0))
    arrays = (a, left.astype(ml_dtypes.float8_e8m0fnu), b, right.astype(ml_dtypes.float8_e8m0fnu))

    def kernel(*tensors):
        tiles = list(map(whole, tensors))
        return pl.matmul_mx_acc(pl.matmul_mx_bias(*tiles, pl.tile.full([1, 32], FP32, 1)), *tiles)

    np.testing.assert_allclose(run(kernel, *arrays, is_950=True), 2 * expected + 1, atol=1e-3)


@pytest.mark.parametrize("axis", range(3))
def test_gather_along_an_axis(axis):
    x, index = normal(4, 4, 4), indices(4, 4, 4, 4)
    assert_same(run(lambda x, i: pl.gather(x, axis, i), x, index), np.take_along_axis(x, index, axis))


def test_flat_gathers():
    x, index = normal(4, 16), indices(64, 3, 8)
    assert_same(run(lambda x, i: pl.tile.gather(whole(x), whole(i), scratch(i)), x, index), x.ravel()[index])
    blocks = indices(8, 2, 8)
    found = run(lambda x, i: pl.gatherb(whole(x), whole(i, [2, 5])), x, (32 * blocks).astype(np.uint32))
    assert_same(found, x.reshape(8, 8)[blocks[:, :5]].reshape(2, 40))


@pytest.mark.parametrize("name", PATTERNS)
def test_patterns(name):
    (first, step), pattern, x = PATTERNS[name], MaskPattern[name], normal(3, 16)
    part = x[:, first::step]
    found = run(lambda x: pl.gather(x, mask_pattern=pattern, output_dtype=DataType.UINT32), x)
    assert_same(found, part.view(np.uint32))
    kept, cleared = x.copy(), np.zeros_like(x)
    kept[:, first::step] = cleared[:, first::step] = -part
    assert_same(run(lambda s, d: pl.scatter(s, mask_pattern=pattern, dst=d), -part, x), kept)
    assert_same(run(lambda s, d: pl.tile.scatter_mask(whole(d), whole(s), pattern), -part, x), cleared)


def test_gather_compare():
    x = normal(5, 32)
    places, counts = (
        run(lambda x, i=i: pl.gather(x, kvalue=0.5, cmp_mode="gt", out_cols=32, offset=100)[i], x) for i in (0, 1)
    )
    assert_same(counts, (x > 0.5).sum(1, np.int32)[None])
    assert [list(row[:n]) for row, n in zip(places, counts[0], strict=True)] == [
        list(100 + np.flatnonzero(row > 0.5)) for row in x
    ]


@pytest.mark.parametrize("coalesce", ["row", "elem"])
@pytest.mark.parametrize("rule", ["undefined", "clamp", "wrap", "zero"])
def test_mgather(coalesce, rule):
    x = normal(6, 8)
    table = x if coalesce == "row" else x.ravel()
    index = indices(len(table) + 5 * (rule != "undefined"), 1, 16, low=-(rule != "undefined"))
    unsigned = index.view(np.uint32)[0] if coalesce == "row" else index.view(np.uint32)
    expected = table[unsigned % len(table) if rule == "wrap" else np.minimum(unsigned, len(table) - 1)]
    if rule == "zero":
        expected[unsigned >= len(table)] = 0
    assert_same(run(lambda x, i: pl.mgather(x, whole(i), coalesce, gather_oob=rule), x, index), expected)


def test_paged_gather():
    pool, index, table = normal(16, 8), indices(16, 5), np.int32([2, 0, 3, 1])
    found = run(lambda *xs: pl.paged_gather(*xs, 4, 6, 8, col_off=2, is_trans=True), pool, index, table)
    assert_same(found, pool[table[index // 4] * 4 + index % 4, 2:].T)


def test_scatters():
    x, source = normal(4, 8), normal(2, 4)
    flat = np.random.default_rng(0).permutation(32)[:8].reshape(2, 4).astype(np.int32)
    expected = x.copy()
    expected.ravel()[flat] = source
    assert_same(run(lambda *xs: pl.tile.scatter(*map(whole, xs)), x, source, flat), expected)
    assert_same(run(lambda y, s, i: pl.mscatter(whole(s), whole(i), y), x.copy(), source, flat), expected)

    expected, columns = x.copy(), np.int32([[7, 0, 2, 3], [1, 6, 5, 0]])
    np.put_along_axis(expected[:2], columns, source, 1)
    assert_same(run(lambda x, i, s: pl.scatter(x, -1, i, s), x, columns, source), expected)

    expected, rows = x.copy(), normal(2, 8)
    expected[[3, 1]] = rows
    assert_same(run(lambda x, i, s: pl.scatter_update(x, -2, i, s), x, np.int32([[3, 1]]), rows), expected)
    assert_same(run(lambda *xs: pl.scatter_update(*xs, dim=-2), x, np.int32([[3], [1]]), rows), expected)


def sorted_pairs(x, group):
    order = np.argsort(-x.reshape(-1, group), 1, kind="stable") + np.arange(0, x.size, group)[:, None]
    return np.stack([x.ravel()[order], order.astype(np.uint32).view(np.float32)], -1).reshape(len(x), -1)


def test_sorts():
    x, places = normal(1, 256), np.arange(256, dtype=np.uint32)[None]

    def all_merged(x, i):
        pairs = pl.mrgsort(pl.sort32(whole(x), whole(i)), block_len=64)
        halves = (pl.slice(pairs, [1, 256], [0, first]) for first in (0, 256))
        return pl.mrgsort(*halves, tmp=scratch(pairs))

    assert_same(run(pl.sort32, x, places), sorted_pairs(x, 32))
    found = run(lambda x, i, n: pl.mrgsort(pl.sort32(x, i), block_len=pl.read(n, 0)), x, places, np.int32([64]))
    assert_same(found, sorted_pairs(x, 128))
    assert_same(run(all_merged, x, places), sorted_pairs(x, 256))


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda x: pl.load(x, [6, 0], [4, 16]), "reaches 10.*clamp=True"),
        (lambda x: pl.load(x, [0, 0], [4, 4], [5, 4]), "does not lie within"),
        (lambda x: pl.load(x, [0], [4, 4]), "must have 2 entries"),
        (lambda x: pl.load(x, [0, 0], [4, 4], target_memory=Mem.Left), "Vec or Mat"),
        (lambda x: pl.store(whole(x), [1, 0], x), "reaches 9"),
        (lambda x: pl.store(pl.cast(whole(x), DataType.FP16), [0, 0], x), "cast that first"),
        (lambda x: pl.assemble(pl.exp(x), x, [0, 0], atomic=AtomicType.Add), "global memory"),
        (lambda x: pl.reshape(whole(x, [8, 9]), [4, 32]), "would not be a rectangle"),
        (lambda x: pl.reshape(x, [4, 33]), "differ in size"),
        (lambda x: pl.fillpad(x, 1.0), "PadValue.zero"),
        (lambda x: pl.matmul(x, x), "cannot be multiplied"),
        (lambda x: pl.matmul(whole(x), whole(x), b_trans=True), "transpose_view"),
        (lambda x: pl.arange(0, [2, 8]), "one row"),
    ],
)
def test_refusals(kernel, words):
    with pytest.raises(InvalidOperationError, match=words):
        run(kernel, normal(8, 16))


def test_the_950_has_no_atomic_bf16():
    with pytest.raises(InvalidOperationError, match="not BF16"):
        run(lambda x: pl.store(whole(x), [0, 0], x, atomic=AtomicType.Add), normal(8, 16, dtype=BF16), is_950=True)
