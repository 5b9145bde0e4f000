"""Reductions, comparisons, selection and rearrangement, against the documented order and addresses."""

import functools
import itertools
import operator

import numpy as np
import pytest
from ub_image import (
    COUNT,
    COUNTER,
    FIRST_LANES,
    FLOATS,
    FORMS,
    LANE_BITS,
    MASK_REGISTER,
    MASKED_FORMS,
    MOVABLE,
    NUMBERS,
    Call,
    compiled,
    f16,
    f32,
    i8,
    i32,
    i64,
    u8,
    u16,
    u32,
)

KINDS = ["Sum", "Max", "Min"]
VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX = ORDERS = range(4)
SAME_BITS, TENSOR_SCALAR, TENSOR_TENSOR = range(3)
RELATIONS = [operator.lt, operator.gt, operator.eq, operator.le, operator.ge, operator.ne]


@pytest.fixture
def module():
    return compiled("across_lanes")


def tree_sum(values):
    while values.size > 1:
        values = np.pad(values, (0, values.size % 2))
        values = values[::2] + values[1::2]
    return values[0]


def groups(call, kind, size):
    """For each group of lanes of which any is selected: its number, and its values, neutral where masked."""
    lanes, values = call.lanes(), call.read(1)
    for number in np.unique(lanes // size):
        group = np.full(size, {"Sum": 0, "Max": -np.inf, "Min": np.inf}[kind], values.dtype)
        group[lanes[lanes // size == number] % size] = values[lanes // size == number]
        yield number, group


def fold(kind, values):
    return {"Sum": tree_sum, "Max": np.max, "Min": np.min}[kind](values)


def winner(kind, values):
    return np.argmax(values) if kind == "Max" else np.argmin(values)


def as_bits(index, dtype):
    return np.array(index, f"u{dtype.itemsize}").view(dtype)


def with_ties(call, operand=1):
    call.give(operand, np.ceil(abs(call.view(operand))) - 3)
    return call


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_reduce_sum_adds_repeats_in_turn_by_count_and_as_a_tree_by_mask(module, rng, dtype):
    for form in [COUNT, FIRST_LANES, LANE_BITS] * 4:
        call = Call(rng, dtype, form, block=[1, 1, 1])
        sums = np.array([tree_sum(group) for _, group in groups(call, "Sum", call.per_repeat)])
        call.view(0)[0] = functools.reduce(operator.add, sums) if form == COUNT else tree_sum(sums)
        call.check(module, "ReduceSum", scratch=None if form == COUNT else 2)


@pytest.mark.parametrize("kind", ["Max", "Min"])
def test_reduce_max_and_min_give_the_first_winner(module, rng, kind):
    for dtype, form, with_index in itertools.product(FLOATS, [COUNT, FIRST_LANES, LANE_BITS], [0, 1]):
        call = with_ties(Call(rng, dtype, form, block=[1, 1, 1], repeat=[8, 8, 8], mode=with_index))
        call.view(0)[0] = fold(kind, call.read(1))
        if with_index:
            call.view(0)[1] = as_bits(call.lanes()[winner(kind, call.read(1))], dtype)
        call.check(module, f"Reduce{kind}", scratch=2)


@pytest.mark.parametrize("kind", KINDS)
def test_one_result_for_each_repeat(module, rng, kind):
    names = [*[("WholeReduce", form) for form in [*MASKED_FORMS, COUNTER]], ("ReduceRepeat", LANE_BITS)]
    for dtype, (name, form), order in itertools.product(FLOATS, names, [ONLY_VALUE] if kind == "Sum" else ORDERS):
        call = Call(rng, dtype, form, mode=order)
        for repeat, group in groups(call if kind == "Sum" else with_ties(call), kind, call.per_repeat):
            value, index = fold(kind, group), winner(kind, group)
            pair = np.array([value, as_bits(index, dtype)])
            result = [pair, pair[::-1], pair[:1], np.array([index], u32).view(dtype)][order]
            call.view(0)[repeat * call.repeat[0] * result.size :][: result.size] = result
        call.check(module, name + kind)


@pytest.mark.parametrize("kind", KINDS)
def test_one_result_for_each_block(module, rng, kind):
    names = [*[("BlockReduce", form) for form in [*MASKED_FORMS, COUNTER]], ("ReduceDataBlock", LANE_BITS)]
    for dtype, (name, form) in itertools.product(FLOATS, names):
        call = Call(rng, dtype, form)
        for block, group in groups(call, kind, 32 // dtype.itemsize):
            call.view(0)[block // 8 * 8 * call.repeat[0] + block % 8] = fold(kind, group)
        call.check(module, name + kind)


def test_one_sum_for_each_pair(module, rng):
    for dtype in FLOATS:
        call = Call(rng, dtype, FIRST_LANES, count=256 // dtype.itemsize, repeat=[2, 9, 0])
        sums = (call.read(1)[::2] + call.read(1)[1::2]).reshape(call.repeats, -1)
        call.view(0)[: 2 * sums.size].reshape(call.repeats, 2, -1)[:, 0] = sums
        call.check(module, "PairReduceSum")


def test_registers_keep_the_last_results(module, rng):
    for dtype in FLOATS:
        call = with_ties(Call(rng, dtype, count=100))
        values = call.view(1)[: call.repeats * call.per_repeat]
        call.view(0)[:3] = [values.max(), as_bits(values.argmax(), dtype), values[:100].sum()]
        call.check(module, "Registers", scratch=2)


@pytest.mark.parametrize("name", ["Compare", "CompareScalar"])
def test_comparisons_write_a_bit_for_every_lane_of_a_repeat(module, rng, name):
    for (dtype, mode), form in itertools.product([*itertools.product(FLOATS, range(6)), (i32, 2)], [COUNT, LANE_BITS]):
        call = Call(rng, dtype, form, mode=mode, scalar=1, repeats=3, count=3 * 256 // dtype.itemsize)
        for operand in (1, 2):
            call.give(operand, rng.integers(0, 3, call.view(operand).size).astype(dtype))
        lanes = np.arange(call.count)
        holds = RELATIONS[mode](call.read(1, lanes), call.read(2, lanes) if name == "Compare" else 1)
        call.view(3)[: call.count // 8] = np.packbits(holds, bitorder="little")
        call.check(module, name)


def test_a_comparison_into_the_register(module, rng):
    call = Call(rng, f16, count=128)
    call.view(3)[:16] = np.packbits(call.read(1) < call.read(2), bitorder="little")
    call.check(module, "CompareIntoRegister")


@pytest.mark.parametrize("mode", [SAME_BITS, TENSOR_SCALAR, TENSOR_TENSOR])
def test_select(module, rng, mode):
    names = [("SelectScalar" if mode == TENSOR_SCALAR else "Select", form) for form in FORMS]
    for dtype, (name, form) in itertools.product(FLOATS, [*names, ("SelectByRegister", MASK_REGISTER)]):
        call = Call(rng, dtype, form, mode=mode, scalar=2.5)
        bits = np.unpackbits(call.view(3), bitorder="little")
        chosen = bits[call.lanes() % call.per_repeat if mode == SAME_BITS else call.lanes()]
        call.view(0)[call.places(0)] = np.where(chosen, call.read(1), 2.5 if mode == TENSOR_SCALAR else call.read(2))
        call.check(module, name)


def test_create_vec_index(module, rng):
    for dtype in NUMBERS:
        call = Call(rng, dtype, scalar=-7)
        call.view(0)[: call.count] = np.arange(call.count) - 7
        call.check(module, "CreateVecIndex")


def test_copy(module, rng):
    for dtype, form in itertools.product(MOVABLE, MASKED_FORMS):
        call = Call(rng, dtype, form)
        call.view(0)[call.places(0)] = call.read(1)
        call.check(module, "Copy")


def test_in_counter_mode_copy_counts_for_each_repeat(module, rng):
    call = Call(rng, f32, COUNTER, count=141, block=[1, 3, 0], repeat=[20, 60, 0])
    call.per_repeat = 141
    lanes = np.arange(141 * call.repeats)
    call.view(0)[call.places(0, lanes)] = call.read(1, lanes)
    call.check(module, "Copy")


def whole_repeats(rng, dtype, **fields):
    return Call(rng, dtype, FIRST_LANES, count=256 // dtype.itemsize, **fields)


def test_brcb_fills_a_block_with_each_element(module, rng):
    for dtype in MOVABLE:
        call = whole_repeats(rng, dtype)
        call.view(0)[call.places(0)] = call.view(1)[: 8 * call.repeats].repeat(32 // dtype.itemsize)
        call.check(module, "Brcb")


def test_gather_counts_bytes(module, rng):
    for dtype, form in itertools.product(MOVABLE, [COUNT, LANE_BITS]):
        call = Call(rng, dtype, form, block=[1, 1, 1], mode=5 * dtype.itemsize)
        indices = rng.integers(0, 999, 2000, u32)
        call.give(2, indices * dtype.itemsize)
        call.view(0)[call.places(0)] = call.view(1)[5 + indices[call.lanes()]]
        call.check(module, "Gather")


def test_gatherb_moves_blocks(module, rng):
    for dtype in (u16, u32):
        call = whole_repeats(rng, dtype)
        blocks = rng.integers(0, 99, 8 * call.repeats, u32)
        call.give(2, blocks * 32)
        call.view(0)[call.places(0)] = call.view(1).reshape(-1, 32 // dtype.itemsize)[blocks].ravel()
        call.check(module, "Gatherb")


@pytest.mark.parametrize("pattern", range(8))
def test_gather_mask_packs_and_counts(module, rng, pattern):
    for dtype, count in itertools.product(FLOATS, [0, 70, 200]):
        call = Call(rng, dtype, FIRST_LANES, count=count, mode=pattern)
        call.per_repeat = count or call.per_repeat
        repeat, lane = np.divmod(lanes := np.arange(call.per_repeat * call.repeats), call.per_repeat)
        own = np.unpackbits(call.view(2, u8), bitorder="little")[repeat * call.repeat[2] * 256 + lane] == 1
        keeps = [own, lane % 2 == 0, lane % 2 == 1, *[lane % 4 == k for k in range(4)], lane >= 0][pattern]
        call.view(0)[: keeps.sum()] = call.read(1, lanes[keeps])
        call.view(3, i64)[0] = keeps.sum()
        call.check(module, "GatherMask")


@pytest.mark.parametrize(
    ("dtype", "mode", "shape"), [(f16, 0, (1, 16, 16)), (f32, 1, (3, 5, 32)), (i8, 2, (3, 32, 5))], ids=str
)
def test_transpose(module, rng, dtype, mode, shape):
    call = Call(rng, dtype, mode=mode, repeats=3, count=5)
    size = np.prod(shape)
    call.view(0)[:size] = call.view(1)[:size].reshape(shape).transpose(0, 2, 1).ravel()
    call.check(module, "Transpose")


@pytest.mark.parametrize(("dtype", "halves"), [(f16, 0), (f32, 3), (i8, 0), (i8, 1), (i8, 2)], ids=str)
def test_trans_data_to_5hd(module, rng, dtype, halves):
    for by_address, repeats in itertools.product([0, 1], [1, 3]):
        call = Call(rng, dtype, mode=halves, count=by_address, repeats=repeats, block=[1, 4, 0], repeat=[16, 1, 0])
        targets, sources = (call.view(operand).reshape(-1, 32 // dtype.itemsize) for operand in (0, 1))
        if dtype == i8:
            targets, sources = targets[:, 16 * (halves & 1) :][:, :16], sources[:, 8 * (halves & 2) :][:, :16]
        for step in range(repeats) if repeats > 1 else [1]:
            targets[16 * step :][:16] = sources[step::4][:16].T.reshape(16, -1)
        call.check(module, "TransDataTo5HD")
