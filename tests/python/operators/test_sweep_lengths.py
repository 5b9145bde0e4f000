"""Which lengths of an operator's tensors `sweep` varies, and to what."""

import pytest

from tileprobe import _core


@pytest.mark.parametrize(
    ("inputs", "outputs", "attributes", "free"),
    [
        pytest.param([[8, 32], [8, 32]], [[8, 32]], [], [32, 8], id="elementwise"),
        pytest.param([[7, 30], [30]], [[7, 1]], [1e-5], [30, 7], id="row-wise"),
        pytest.param([[7, 30]], [[7, 30]], [30.0], [7], id="an attribute"),
        pytest.param([[5, 6, 7], [42]], [[5, 42]], [], [5], id="a product"),
        pytest.param([[7, 30]], [[7, 11]], [], [], id="an output's own length"),
        pytest.param([[0, 5], [1]], [[0, 5]], [], [5], id="empty"),
    ],
)
def test_free_lengths(inputs, outputs, attributes, free):
    assert _core.bundle.free_lengths(inputs, outputs, attributes) == free


def test_sizes_straddle_a_block_and_outgrow_the_buffers():
    sizes = _core.bundle.operator_sizes_around(9, [[9, 1024], [1024]])
    assert {1, 7, 8, 10, 15, 17} <= set(sizes) and 9 not in sizes
    assert max(sizes) == 2049  # The first 2^n + 1 rows of 1,024 that pass 2^21 elements.
