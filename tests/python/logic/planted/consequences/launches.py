from pathlib import Path

import pytest
import torch
from kit import MENDED, check, inputs

from tileprobe import ascendc


@pytest.fixture(scope="module")
def module():
    return ascendc.compile(Path(__file__).with_name("scalars.cpp"), defines={"MENDED": int(MENDED)})


def test_a_start_that_wraps_makes_cores_overlap(module):
    (x,) = inputs(6 * 64)
    check(module.narrow_start[6], [x], x * 2)


def test_sizes_passed_the_wrong_way_round(module):
    x, y = inputs((72, 64), (72, 64))
    module.by_rows[1](x, y, *((72, 64) if MENDED else (64, 72)))  # @argument-mismatch
    torch.testing.assert_close(y, x * 2)
