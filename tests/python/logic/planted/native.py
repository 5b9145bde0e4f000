from pathlib import Path

import pytest
import torch
from kit import MENDED, check, inputs

from tileprobe import ascendc


@pytest.fixture(scope="module")
def module():
    return ascendc.compile(Path(__file__).with_name("kernels.cpp"), defines={"MENDED": int(MENDED)})


def test_an_op_that_stops_short(module):
    (x,) = inputs(64)
    check(module.short_op[1], [x], x * 3 + 1)


def test_a_sum_that_stops_short(module):
    (x,) = inputs(64)
    check(module.short_sum[1], [x], x / x.abs().sum())


def test_an_overwritten_source(module):
    (x,) = inputs(64)
    check(module.overwritten[1], [x], x / (1 + x.exp()))


def test_an_operand_at_the_wrong_offset(module):
    (x,) = inputs(64)
    check(module.wrong_half[1], [x], torch.cat([x[:32].exp() * x[32:], x[32:].exp()]))


def test_an_offset_that_wraps(module):
    (x,) = inputs(640)
    check(module.narrow_offset[1], [x], x.abs())


def test_numbers_passed_the_wrong_way_round(module):
    x, y = inputs(64, 64)
    module.affine[1](x, y, *((1.5, 0.3) if MENDED else (0.3, 1.5)))  # @argument-mismatch
    torch.testing.assert_close(y, x * 1.5 + 0.3)


def test_a_helper_that_one_caller_gives_the_wrong_offset(module):
    (x,) = inputs(128)
    check(module.second_caller[1], [x], x[:64].exp() * x[64:])


def test_scratch_space_that_still_holds_data(module):
    (x,) = inputs(64)
    check(module.scratch_in_use[1], [x], (x + x.abs()) * x.exp())


def test_a_short_sum_whose_elements_all_count_by_another_way(module):
    (x,) = inputs(64)
    check(module.short_second_sum[1], [x], x * (x.max() + x.sum()))


def test_tiles_that_overlap(module):
    (x,) = inputs((4, 64))
    check(module.overlapping_tiles[1], [x], x.sum(0))


def test_a_short_load_into_a_buffer_that_holds_several_tensors(module):
    (x,) = inputs(128)
    check(module.short_load_among_others[1], [x], x[:64] * x[64:])


def test_a_term_that_is_prepared_and_never_used(module):
    (x,) = inputs(128)
    check(module.term_left_out[1], [x], x[:64].exp() - x[:64] * x[64:])
