"""The vendor's lower names, on which the kernels of extensions often build."""

from pathlib import Path

import numpy as np
import pytest

from tileprobe import ascendc


@pytest.fixture(scope="module")
def module():
    return ascendc.compile(Path(__file__).with_name("by_address.cpp"))


def test_a_tensor_lies_where_its_address_says(module, capfd):
    x, sums, facts = np.arange(512, dtype=np.float32).reshape(8, 64), np.zeros(8, np.float32), np.zeros(4, np.int64)
    module.sum_rows[1](x, sums, facts)
    np.testing.assert_array_equal(sums, x[:, :60].sum(1))
    assert facts.tolist() == [1024 + 32, 8, 2, 56]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("places_sums", [True, False])
def test_sums_without_memory_are_reported_once_and_still_computed(module, capfd, places_sums):
    x, y = np.random.default_rng(0).integers(-7, 8, (16, 16)).astype(np.float16), np.zeros((16, 16), np.float32)
    module.square[1](x, y, places_sums)
    np.testing.assert_array_equal(y, x @ x.T)
    assert capfd.readouterr().err.count("a LocalTensor that has no memory") == (not places_sums)
