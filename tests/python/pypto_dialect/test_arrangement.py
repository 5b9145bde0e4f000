"""Creation, rearrangement and padding against PyTorch, over seeded shapes, dtypes and valid shapes."""

import math
import random

import pytest
import torch
from kernels import evaluate
from samples import DTYPES, assert_rejected, assert_same, part, sample, shape_and_valid, tiled

import tileprobe.pypto as pypto
from tileprobe.pypto import DT_FP16, DT_FP32, DT_INT32, DT_UINT8


@pytest.fixture(params=range(14))
def rng(request):
    return random.Random(request.param)


@pytest.fixture
def dtype(rng, request):
    return DTYPES[request.node.callspec.params["rng"] % len(DTYPES)]


def pypto_dtype(dtype):
    return pypto.from_torch(torch.zeros(1, dtype=dtype)).dtype


def test_full_zeros_and_ones(rng, dtype):
    shape, valid = shape_and_valid(rng)
    value = rng.uniform(-9, 9) if dtype.is_floating_point else rng.randrange(100)
    kind = pypto_dtype(dtype)
    filled, element, zeros, ones = evaluate(
        lambda: (
            pypto.full(shape, value, kind, valid_shape=valid),
            pypto.full(shape, pypto.Element(kind, value), kind),
            pypto.zeros(shape, dtype=kind),
            pypto.ones(*shape),
        )
    )
    assert_same(filled, torch.full(valid, value, dtype=dtype))
    assert_same(element, torch.full(shape, value, dtype=dtype))
    assert_same(zeros, torch.zeros(shape, dtype=dtype))
    assert_same(ones, torch.ones(shape))


def test_full_takes_its_value_and_its_valid_shape_at_run_time():
    sizes = torch.tensor([7, 3], dtype=torch.int32)
    assert evaluate(lambda n: pypto.full([8], n[0], DT_FP16, valid_shape=[n[1]]), sizes).tolist() == [7.0] * 3


def test_arange(rng):
    start, step, count = rng.randint(-50, 50), rng.choice([-7, -1, 1, 3]), rng.randint(1, 90)
    whole = (start, start + count * step - rng.randrange(abs(step)) * (step // abs(step)), step)
    real = (start / 3, start / 3 + (count - 0.5) * step / 7, step / 7)
    for bounds in [(count,), (start, start + count), whole, real, (start, start + count + 0.5)]:
        is_whole = all(isinstance(bound, int) for bound in bounds)
        expected = torch.arange(*bounds, dtype=torch.float64).to(torch.int32 if is_whole else torch.float32)
        torch.testing.assert_close(evaluate(lambda b=bounds: pypto.arange(*b)), expected, rtol=2e-7, atol=1e-12)


def test_concat_keeps_the_valid_shape_that_its_parts_share(rng, dtype):
    shape, valid = shape_and_valid(rng)
    axis = rng.randrange(-len(shape), len(shape))
    parts, boxes = [], []
    for _ in range(rng.randint(1, 5)):
        shape[axis] = valid[axis] = rng.randint(1, 6)
        parts.append(sample(rng, shape, dtype))
        boxes.append(list(valid))
    boxes[-1][axis] = rng.randint(1, shape[axis])
    joined = evaluate(lambda *xs: pypto.concat(list(xs), axis), *parts, valid=boxes)
    assert_same(joined, torch.cat([part(x, box) for x, box in zip(parts, boxes, strict=True)], axis))


def test_concat_does_not_close_the_gap_after_a_short_part():
    joined = evaluate(lambda a, b: pypto.concat([a, b]), torch.ones(4), torch.arange(3.0), valid=[[1], None])
    assert (joined[0].item(), joined[4:].tolist()) == (1, [0, 1, 2])


def test_transpose(rng, dtype):
    shape, valid = shape_and_valid(rng, 2, 5)
    swaps = {2: [(1, 0)], 3: [(0, 1), (-1, 0), (1, 2)], 4: [(0, 2), (2, 1), (1, -1), (2, 3)], 5: [(-2, -1)]}
    first, second = rng.choice(swaps[len(shape)])
    x = sample(rng, shape, dtype)
    swapped = evaluate(tiled(lambda x: pypto.transpose(x, first, second)), x, valid=valid)
    assert_same(swapped, part(x, valid).transpose(first, second))


def test_permute(rng, dtype):
    shape, valid = shape_and_valid(rng, 1, 5)
    axes = [axis - rng.choice([0, len(shape)]) for axis in rng.sample(range(len(shape)), len(shape))]
    x = sample(rng, shape, dtype)
    assert_same(evaluate(lambda x: x.permute(axes), x, valid=valid), part(x, valid).permute(axes))


def test_expand_clone(rng, dtype):
    shape, valid = shape_and_valid(rng)
    source = [rng.choice([1, size]) for size in shape]
    x = sample(rng, source, dtype)
    assert_same(evaluate(lambda x: pypto.expand_clone(x, shape), x), x.expand(shape))
    box = list(map(min, source, valid))
    cut = evaluate(lambda x: pypto.expand_clone(x, shape, valid_shape=valid), x, valid=box)
    assert_same(cut, part(x.expand(shape), valid))


def test_expand_clone_without_a_valid_shape_makes_padding_valid():
    assert evaluate(lambda x: pypto.expand_clone(x, [4, 3]), torch.ones(4, 1), valid=[2, 1]).shape == (4, 3)


def filler(rng, dtype):
    return rng.choice([-math.inf, 0.3, 2]) if dtype.is_floating_point else rng.randrange(100)


def test_pad_grows_the_valid_box(rng, dtype):
    shape, valid = shape_and_valid(rng)
    padding = [0, rng.randrange(5), 0, rng.randrange(5)][: 2 * len(shape)]
    x, value = sample(rng, shape, dtype), filler(rng, dtype)
    padded = evaluate(lambda x: pypto.pad(x, padding, value=value), x, valid=valid)
    assert_same(padded, torch.nn.functional.pad(part(x, valid), padding, value=value))


def test_fillpad(rng, dtype):
    shape, valid = shape_and_valid(rng, 1, 2)
    valid[0] = rng.choice([0, valid[0], valid[0]])
    x, value = sample(rng, shape, dtype), filler(rng, dtype)
    expected = torch.full(shape, value, dtype=dtype)
    part(expected, valid).copy_(part(x, valid))
    assert_same(evaluate(lambda x: pypto.fillpad(x, "constant", value), x, valid=valid), expected)


@pytest.mark.usefixtures("ascend_950")
def test_interleave_and_deinterleave(rng, dtype):
    shape, valid = shape_and_valid(rng)
    shape[-1] *= 2
    a, b = sample(rng, shape, dtype), sample(rng, shape, dtype)
    left, right = part(a, valid), part(b, valid)
    woven = torch.stack([left, right], -1).flatten(-2)
    assert_same(evaluate(tiled(pypto.interleave), a, b, valid=valid), woven.chunk(2, -1))
    stream = torch.cat([left, right], -1)
    assert_same(evaluate(tiled(pypto.deinterleave), a, b, valid=valid), (stream[..., ::2], stream[..., 1::2]))
    pairs = left[..., : valid[-1] // 2 * 2]
    assert_same(evaluate(tiled(pypto.deinterleave), a, valid=valid), (pairs[..., ::2], pairs[..., 1::2]))


def test_pack_and_unpack(rng, dtype):
    x = sample(rng, shape_and_valid(rng)[0], dtype)
    data = x.flatten().view(torch.uint8)
    assert_same(evaluate(pypto.pack, x), data)
    kept = rng.randint(1, len(data))
    unpacked = evaluate(lambda row: pypto.unpack(row, pypto_dtype(dtype)), data, valid=[kept])
    assert_same(unpacked, x.flatten()[: kept // dtype.itemsize])


MATRIX, INTEGERS = ([4, 8], DT_FP32), ([4, 8], DT_INT32)
REJECTED = {
    "a negative unsigned value": ("F00002", lambda: pypto.full([4], -1, DT_UINT8)),
    "full of int64": ("FC0001", lambda: pypto.full([4], 1, pypto.DT_INT64)),
    "five axes": ("FC0002", lambda: pypto.zeros(1, 1, 1, 1, 1)),
    "too many elements": ("FC0000", lambda: pypto.ones(2**16, 2**16)),
    "a run-time shape": ("F00001", lambda n: pypto.full([n[0, 0]], 1.0, DT_FP32), INTEGERS),
    "a step of zero": ("FC0000", lambda: pypto.arange(0, 4, 0)),
    "an empty range": ("FC0000", lambda: pypto.arange(4, 0)),
    "a range beyond int32": ("FC0001", lambda: pypto.arange(2**31, 2**31 + 4)),
    "concat of two dtypes": ("FC0001", lambda *xs: pypto.concat(xs), MATRIX, INTEGERS),
    "concat of two ranks": ("FC0002", lambda *xs: pypto.concat(xs), MATRIX, ([8], DT_FP32)),
    "concat of two widths": ("FC0000", lambda *xs: pypto.concat(xs), MATRIX, ([4, 9], DT_FP32)),
    "a swap that rank 4 lacks": ("FC0000", lambda x: x.transpose(0, 1), ([2, 3, 4, 8], DT_FP32)),
    "a tile of another rank": ("FC0000", tiled(lambda x: x.transpose(0, 1), [4, 4, 8]), MATRIX),
    "an axis named twice": ("FC0000", lambda x: x.permute([1, 1]), MATRIX),
    "expanding a full axis": ("FC0000", lambda x: x.expand_clone([8, 8]), MATRIX),
    "padding on the left": ("FC0000", lambda x: x.pad([1, 0, 0, 0]), MATRIX),
    "too few paddings": ("FC0000", lambda x: x.pad([0, 1]), MATRIX),
    "reflecting": ("FC0000", lambda x: x.fillpad("reflect"), MATRIX),
    "a float in integers": ("F00002", lambda x: x.fillpad(value=-math.inf), INTEGERS),
    "fillpad at rank 3": ("FC0002", pypto.fillpad, ([2, 4, 8], DT_FP32)),
    "interleave on an A2": ("FC0000", pypto.interleave, MATRIX, MATRIX),
    "spare bytes": ("FC0000", lambda x: pypto.unpack(x, DT_FP32), ([6], DT_UINT8)),
}


@pytest.mark.parametrize("case", REJECTED)
def test_rejects(case):
    assert_rejected(*REJECTED[case])


@pytest.mark.usefixtures("ascend_950")
def test_shuffles_reject_odd_rows_and_narrow_tiles():
    assert_rejected("FC0000", pypto.deinterleave, ([4, 7], DT_FP32))
    assert_rejected("FC0000", tiled(pypto.interleave, [4, 4]), MATRIX, MATRIX)
