"""Correct kernels pass, however they look, and harmless garbage is not blamed for a fault that lies elsewhere."""

import pytest

COMPARISON = "np.testing.assert_allclose(y, 3 * x + 1, rtol=1e-5, atol=1e-6)"
POLLING_BARRIER = (
    "PipeBarrier<PIPE_ALL>(); ready.SetValue(16 * block_idx, 1);"
    "DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(ready);"
    "for (int i = 0; i < block_num; ++i) while (ready.GetValue(16 * i) == 0)"
    " DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(ready[16 * i]);"
)
PADDED_OUTPUT = [("y = np.empty_like(x)", "y = np.empty(2048, np.float32)"), ("done, Row(count)", "done, Row(kTile)")]


def case(name, kernel, *edits, notes=()):
    return pytest.param(kernel, edits, list(notes), id=name)


@pytest.mark.parametrize(
    ("kernel", "edits", "notes"),
    [
        *(case(kernel, kernel) for kernel in ("stream", "rows", "manual", "cores", "scalar")),
        case("computing on garbage", "stream", ("scale_, count", "scale_, kTile"), ("1.0F, count", "1.0F, kTile")),
        case(
            "garbage in spare room",
            "stream",
            *PADDED_OUTPUT,
            ("allclose(y,", "allclose(y[: x.size],"),
            notes=[("out-of-bounds", "store")],
        ),
        case(
            "padding that does not count",
            "rows",
            ("{false, 0, 0, 0}", "{true, 0, 5, -1e30F}"),
            ("work, cols", "work, width"),
        ),
        case("a barrier made of polls", "cores", ("SyncAll();", POLLING_BARRIER)),
        case("a cross-core flag", "cores", ("SyncAll();", "CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag(3);")),
        case(
            "a wait issued before its set",
            "manual",
            (
                "WaitFlag<HardEvent::V_MTE2>(EVENT_ID0);  // @last-wait",
                "WaitFlag<HardEvent::V_MTE2>(0); WaitFlag<HardEvent::V_MTE3>(2); SetFlag<HardEvent::V_MTE3>(2);",
            ),
        ),
        case(
            "an infinity that goes away",
            "stream",
            ("Adds(", "Muls(x_tile_, x_tile_, 1e38F, count); Mul(x_tile_, x_tile_, x_tile_, count); Adds("),
        ),
        case(
            "a NaN that the golden has too",
            "stream",
            ("Adds(y, y, 1.0F, count)", "Sqrt(y, y, count)"),
            ("3 * x + 1", "np.sqrt(3 * x)"),
        ),
        case(
            "reading the rest of a block",
            "stream",
            ("x_[offset], Row(count)", "x_[offset], Row(AlignUp(count, 8))"),
            notes=[("out-of-bounds", "load")],
        ),
        case(
            "cores that store the same values",
            "stream",
            ("x.size, 512)", "x.size, 512); module.stream[8](x, y, x.size, 512)"),
            ("GetBlockIdx() * share", "GetBlockIdx() % 4 * share"),
            notes=[("core-overlap", "store")],
        ),
        case(
            "a leak that never runs dry",
            "stream",
            ("out_.FreeTensor(done);", "if (offset + kTile < length_) out_.FreeTensor(done);"),
            notes=[("queue-misuse", "take-out")],
        ),
        case(
            "a load that is not used",
            "manual",
            (
                "// @wait-for-space",
                "DataCopy(in, source[(i + 1) % tiles * kTile], kTile); PipeBarrier<PIPE_MTE2>();  // @spare",
            ),
            notes=[("clobbered-source", "spare")],
        ),
        case(
            "another flag in place of the queue's",
            "stream",
            ("in_.EnQue(raw);", "SetFlag<HardEvent::MTE2_V>(1); WaitFlag<HardEvent::MTE2_V>(1);"),
            ("x_tile_ = in_.DeQue<float>();", ""),
            notes=[("missing-sync", "scale")],
        ),
        case(
            "masks that look like unset variables",
            "stream",
            ("scale_ = 3.0F;", "odd_ = 0xFEFEFEFE; scale_ = odd_ >> 30;"),
            ("float scale_;", "float scale_; uint32_t odd_;"),
            (
                "Adds(y, y, 1.0F, count);",
                "for (uint64_t bits : {0xAAAAAAAAAAAAAAAA, 0x5555555555555555U}) {"
                " uint64_t mask[2] = {bits, 0}; Adds(y, y, 1.0F, mask, 2, {}); }",
            ),
            ("#include", "#include <initializer_list>\n#include"),
        ),
        case("atomic mode left on", "cores", ("SetAtomicNone();", ""), notes=[("api-misuse", "atomic")]),
        case(
            "one launch for each half",
            "stream",
            (
                "module.stream[4](x, y, x.size, 512)",
                "for part in (slice(1000), slice(1000, None)): module.stream[2](x[part], y[part], x[part].size, 512)",
            ),
        ),
    ],
)
def test_a_correct_kernel_passes(debug, kernel, edits, notes):
    outcome = debug(kernel, *edits)
    assert (outcome.status, outcome.report["verdict"], outcome.findings, outcome.notes) == (0, "pass", [], notes)


@pytest.mark.parametrize("seed", [1, 2])
def test_the_order_of_the_cores_changes_no_verdict(debug, seed):
    assert debug("cores", ("SyncAll();", POLLING_BARRIER), flags=("--seed", seed)).report["verdict"] == "pass"


@pytest.mark.parametrize(
    ("kernel", "edits", "findings"),
    [
        pytest.param("stream", [("3.0F", "2.0F")], [("formula", "scale")], id="a wrong constant"),
        pytest.param(
            "stream", [("x_[offset]", "x_[0]")], [("wrong-offset", "load")], id="a wrong offset within bounds"
        ),
        pytest.param(
            "rows", [("1.0F / stat", "2.0F / stat")], [("formula", "inverse")], id="beside padding that is harmless"
        ),
        pytest.param(
            "rows",
            [("1.0F / stat", "2.0F / stat"), ("work, cols", "work, width")],
            [("formula", "sum")],
            id="beside padding that is not the whole story",
        ),
        pytest.param(
            "stream",
            [*PADDED_OUTPUT, ("3.0F", "2.0F"), ("allclose(y,", "allclose(y[: x.size] + 0.5,")],
            [("formula", "scale"), ("formula", "shift")],
            id="beside garbage that the test cuts off",
        ),
    ],
)
def test_a_failure_that_no_check_explains_is_left_to_the_tape(debug, kernel, edits, findings):
    outcome = debug(kernel, *edits)
    assert (outcome.status, outcome.report["verdict"], outcome.findings) == (1, "bug", findings)
    assert not any(note["confirmed"] for note in outcome.report["notes"])


@pytest.mark.parametrize(
    "edits",
    [
        [
            ("Adds(y, y, 1.0F, count)", "Duplicate(y, 0.0F, count); Ln(y, y, count)"),
            (COMPARISON, "assert y.sum() == 0"),
        ],
        [(COMPARISON, f"golden = 3 * x.astype(float) + 1; {COMPARISON}; assert y.dtype == np.float16")],
    ],
    ids=["an infinity that is meant", "a result that has passed"],
)
def test_an_unrelated_assertion_accuses_nothing(debug, edits):
    report = debug("stream", *edits).report
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    assert not any(comparison["mismatches"] for comparison in report["comparisons"] if not comparison["golden_source"])


def test_a_slow_kernel_is_not_said_to_hang(debug):
    edits = (
        ("sum += row[i];", "sum += row[i]; for (int spin = 0; spin < 30000; ++spin) sum *= 1;"),
        ("(4, 50)", "(4, 5000000)"),
        ("y, 50)", "y, 5000000)"),
    )
    debug("scalar", edits[0])  # Fills the cache.
    report = debug("scalar", *edits, flags=("--timeout", 5)).report
    assert (report["verdict"], report["obstacles"][0]["kind"]) == ("inconclusive", "timeout")
