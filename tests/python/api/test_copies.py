"""DataCopy and DataCopyPad: units, gaps, padding and the atomic modes."""

import itertools

import numpy as np
import pytest
from ub_image import NUMBERS, Call, bf16, compiled, draw, f16, f32, i8, i64, u8

COPYABLE = [i8, f16, f32, i64]
BY_COUNT, BY_ROWS = range(2)
SHORT_FIELDS, LONG_FIELDS, PRESET_VALUE = range(3)


@pytest.fixture
def module():
    return compiled("across_lanes")


def whole_blocks(size):
    return -(-size // 32) * 32


def move_rows(target, source, rows, length, target_step, source_step):
    for row in range(rows):
        target[row * target_step :][:length] = source[row * source_step :][:length]


@pytest.mark.parametrize("name", ["CopyIn", "CopyOut", "CopyWithin"])
def test_data_copy_counts_elements_or_blocks(module, rng, name):
    for dtype, mode, blocks in itertools.product(COPYABLE, [BY_COUNT, BY_ROWS], [0, 1, 7]):
        call = Call(rng, dtype, mode=mode, count=blocks if mode == BY_ROWS else blocks * 32 // dtype.itemsize)
        gm = draw(rng, dtype, 9000)[1:]  # GM needs no more than the element's alignment.
        expected = gm.copy()
        target = expected.view(u8) if name == "CopyOut" else call.view(0, u8)
        source = gm.view(u8) if name == "CopyIn" else call.view(1, u8)
        steps = [32 * (blocks + gap) for gap in call.repeat[:2]]
        move_rows(target, source, call.repeats if mode == BY_ROWS else 1, 32 * blocks, *steps)
        call.check(module, name, gm)
        np.testing.assert_array_equal(gm, expected)


def test_a_count_is_rounded_down_to_blocks(module, rng, capfd):
    call = Call(rng, f32, count=13)
    gm = draw(rng, f32, 13)
    call.view(0)[:8] = gm[:8]
    call.check(module, "CopyIn", gm)
    capfd.readouterr()  # This one may be warned of.


@pytest.mark.parametrize("mode", [SHORT_FIELDS, LONG_FIELDS])
def test_outward_rows_are_exact_in_gm_and_whole_blocks_in_ub(module, rng, mode):
    for dtype in COPYABLE * 3:
        length, gap = rng.integers(1, 50, 2) * dtype.itemsize
        call = Call(rng, dtype, mode=mode, count=length, repeat=[gap, rng.integers(3), 0])
        gm = draw(rng, dtype, 1000)
        expected = gm.copy()
        source_step = whole_blocks(length) + 32 * call.repeat[1]
        move_rows(expected.view(u8), call.view(1, u8), call.repeats, length, length + gap, source_step)
        call.check(module, "PadOut", gm)
        np.testing.assert_array_equal(gm, expected)


@pytest.mark.parametrize("mode", [SHORT_FIELDS, LONG_FIELDS, PRESET_VALUE])
@pytest.mark.parametrize("sides", [(0, 0), (0, 1), (1, 0), (1, 1)], ids=str)
def test_inward_rows_are_padded(module, rng, mode, sides):
    for dtype in COPYABLE * 2:
        size = dtype.itemsize
        length, gap = rng.integers(1, 50, 2)
        left, right = rng.integers(1, 32 // size, 2, endpoint=True) * sides
        value = 0 if dtype == i64 else -3
        gaps = [rng.integers(3), gap * size, 0]
        call = Call(rng, dtype, mode=mode, count=length * size, repeat=gaps, block=[left, right, 0], scalar=value)
        gm = draw(rng, dtype, 1000)
        width = whole_blocks((left + length + right) * size) // size
        for row in range(call.repeats):
            data = gm[row * (length + gap) :][:length]
            target = call.view(0)[row * (width + gaps[0] * 32 // size) :][:width]
            target[:] = value if any(sides) else data[0]
            target[left:][:length] = data
        call.check(module, "PadIn", gm)


@pytest.mark.parametrize(("mode", "meaning"), list(enumerate([np.add, np.maximum, np.minimum])))
def test_atomic_copies(module, rng, mode, meaning):
    for dtype in [*NUMBERS, bf16, i8]:
        call = Call(rng, dtype, mode=mode)
        gm = draw(rng, dtype, call.count + 9)
        expected = gm.copy()
        expected[: call.count] = meaning(gm[: call.count], call.read(1))
        call.check(module, "Atomic", gm)
        assert gm.tobytes() == expected.tobytes()
