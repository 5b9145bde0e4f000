"""From the array that the test compares back to the launch, the core, the tile and the copy."""

import pytest

COMPARISON = "np.testing.assert_allclose(y, 3 * x + 1, rtol=1e-5, atol=1e-6)"
DROPS_THE_TAIL = ("offset < length_;", "offset + kTile <= length_;")


def provenance(outcome):
    return outcome.report["comparisons"][0]["provenance"]


def test_the_first_wrong_element_is_traced_to_its_copy(debug):
    outcome = debug(
        "stream",
        ("// @shift", "if (block_idx == 2 && ++tile_ == 2) y.SetValue(5, 9);"),
        ("float scale_;", "float scale_; int tile_ = 0;"),
    )
    assert outcome.report["comparisons"][0]["first_mismatch"]["flat"] == 2 * 512 + 128 + 5
    expected = {"core": 2, "tile": 1, "index_in_tile": 5, "core_offset": 1024, "copy_offset": 1152, "copy_bytes": 512}
    assert expected.items() <= provenance(outcome)["evidence"].items()
    assert outcome.mark_at(provenance(outcome)["store"]) == "store"


@pytest.mark.parametrize(
    ("damage", "unit"),
    [
        ("Duplicate(y, 9.0F, 8);", "tile"),
        ("Duplicate(y, 9.0F, 8, 2, 1, 8);", "vector"),
        ("if (++tile_ == 1) Duplicate(y, 9.0F, 8);", "core"),
        ("Duplicate(y, 9.0F, 8, 4, 1, 4);", "none"),
    ],
)
def test_a_period_is_matched_with_the_tiling(debug, damage, unit):
    outcome = debug(
        "stream", ("// @shift", damage), ("float scale_;", "float scale_; int tile_ = 0;"), ("1971", "2048")
    )
    assert provenance(outcome)["evidence"]["period_matches"] == unit


@pytest.mark.parametrize(
    "comparison",
    [
        "np.testing.assert_allclose(3 * x + 1, y, rtol=1e-5, atol=1e-6)",
        "np.testing.assert_allclose(y.copy(), 3 * x + 1, rtol=1e-5, atol=1e-6)",
        "np.testing.assert_allclose(y.astype(np.float64), 3 * x + 1, rtol=1e-5, atol=1e-6)",
        "np.testing.assert_allclose(*(a.reshape(27, 73).T[::-1] for a in (y, 3 * x + 1)), rtol=1e-5, atol=1e-6)",
        "want = 3 * x + 1; assert np.abs(y - want).max() < 1e-5",
        "assert np.isclose(y, 3 * x + 1, atol=1e-6).mean() > 0.9",
    ],
    ids=["swapped", "copied", "converted", "strided", "by hand", "tolerated"],
)
def test_the_output_is_recognised_however_it_is_compared(debug, comparison):
    assert debug("stream", DROPS_THE_TAIL, (COMPARISON, comparison)).findings == [("unwritten-output", "loop")]


def test_a_reused_output_that_the_last_launch_leaves_is_unwritten(debug):
    launches = "module.stream[4](x + 1, y, x.size, 512); module.stream[3](x, y, x.size, 512)"
    assert debug("stream", ("module.stream[4](x, y, x.size, 512)", launches)).findings == [
        ("unwritten-output", "launch")
    ]


def test_what_an_earlier_launch_wrote_is_not_unwritten(debug):
    launches = "module.stream[2](x + 1, y, 1000, 512); module.stream[2](x[1000:], y[1000:], 971, 512)"
    outcome = debug("stream", ("module.stream[4](x, y, x.size, 512)", launches))
    assert (outcome.findings, provenance(outcome)["evidence"]["launch"]) == ([("formula", "launch")], 0)


@pytest.mark.parametrize(
    ("fault", "finding"),
    [("Ln(y, x_tile_, count)", ("domain", "scale")), ("Axpy(y, x_tile_, scale_, count)", ("uninitialized", "scale"))],
)
def test_taint_is_followed_into_the_next_launch(debug, fault, finding):
    launches = "t = np.zeros_like(x); module.stream[4](x, t, x.size, 512); module.stream[5](t, y, x.size, 512)"
    only_first = f"if (block_num == 4) {fault}; else Muls(y, x_tile_, scale_, count)"
    outcome = debug(
        "stream",
        ("module.stream[4](x, y, x.size, 512)", launches),
        ("Muls(y, x_tile_, scale_, count)", only_first),
        ("3 * x + 1", "3 * (np.log(np.abs(x)) + 1) + 1"),
    )
    assert outcome.findings == [finding]
    assert outcome.report["findings"][0]["evidence"]["launch"] == 0


def test_garbage_is_found_through_post_processing(debug):
    summed = "np.testing.assert_allclose(y.sum(), (3 * x + 1).sum(), rtol=1e-3)"
    outcome = debug("stream", ("Muls(y, x_tile_", "Axpy(y, x_tile_"), (COMPARISON, summed))
    assert outcome.findings == [("uninitialized", "scale")]


def test_a_golden_file_stands_in_for_a_comparison(debug):
    outcome = debug(
        "stream", DROPS_THE_TAIL, (COMPARISON, "(3 * x + 1).tofile('want.bin')"), flags=("--golden", "y=want.bin")
    )
    assert outcome.findings == [("unwritten-output", "loop")]
