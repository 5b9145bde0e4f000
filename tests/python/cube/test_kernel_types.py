"""Which cores a launch starts, what each is told about itself, and how they wait for each other."""

from pathlib import Path

import numpy as np
import pytest

from tileprobe import ascendc


@pytest.fixture(scope="module")
def module():
    return ascendc.compile(Path(__file__).with_name("kernel_types.cpp"))


@pytest.mark.parametrize(
    ("kernel", "cubes", "vectors"),
    [
        ("cube", 1, 0),
        ("vector", 0, 1),
        ("mix_1_1", 1, 1),
        ("mix_1_2", 1, 2),
        ("plain", 0, 1),
        ("by_default", 1, 0),
        ("by_key", 1, 1),
        ("inferred", 1, 2),
    ],
)
def test_each_core_knows_its_kind_and_its_place(module, capfd, kernel, cubes, vectors):
    out = np.zeros((12, 16), np.int32)
    getattr(module, kernel)[3](out)
    expected = np.zeros_like(out)
    for block in range(3):
        for sub in range(vectors):
            expected[block * vectors + sub, :6] = 7, 2, block, sub, vectors, 3
        if cubes:
            expected[8 + block, :6] = 7, 1, block, 0, 1, 3
    np.testing.assert_array_equal(out, expected)
    assert capfd.readouterr().err == ""


def relay(module, blocks):
    x = np.arange(128 * blocks, dtype=np.float32)
    middle, y = np.zeros_like(x), np.zeros_like(x)
    module.relay[blocks](x, middle, y)
    return x, middle, y


def test_cores_of_both_kinds_hand_data_to_each_other(module, capfd):
    x, middle, y = relay(module, 24)
    np.testing.assert_array_equal(y, 2 * x)
    np.testing.assert_array_equal(middle[:64], 2 * x[-64:])
    assert capfd.readouterr().err == ""


def test_a_barrier_over_more_blocks_than_cube_cores_hangs(module):
    with pytest.raises(ascendc.KernelError, match="SyncAll never returns"):
        relay(module, 25)
