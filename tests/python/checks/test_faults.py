"""One fault gives one finding, with its cause, on its line."""

import pytest

LOAD = "DataCopyPad(raw, x_[offset], Row(count), {false, 0, 0, 0})"
STORE = "DataCopyPad(y_[offset], done, Row(count))"
SCALE = "Muls(y, x_tile_, scale_, count)"
ABS = "Abs(sum, in, 64, kTile / 64, {1, 1, 8, 8})"
WRITE = "sums.SetValue(GetBlockIdx() * kSlot, sum);"
ROOMY = ("y = np.empty_like(x)", "y = np.full(2048, 7, np.float32)")
KEEPS_THE_REST = ("3 * x + 1", "np.append(3 * x + 1, [7] * 77)")


def fault(name, kernel, cause, mark, *edits):
    return pytest.param(kernel, edits, cause, mark, id=name)


BOUNDS = [
    fault("offset in bytes", "stream", "out-of-bounds", "load", ("x_[offset]", "x_[offset * 4]")),
    fault("negative offset", "stream", "out-of-bounds", "store", ("y_[offset]", "y_[offset - 8]")),
    fault("share doubled", "stream", "out-of-bounds", "x-share", ("x + start", "x + 2 * start")),
    fault(
        "one offset for both",
        "stream",
        "out-of-bounds",
        "load",
        ("x_[offset]", "x_[2 * offset]"),
        ("y_[offset]", "y_[2 * offset]"),
    ),
    fault("full last tile", "stream", "out-of-bounds", "store", ("done, Row(count)", "done, Row(kTile)")),
    fault(
        "buffer in elements",
        "stream",
        "out-of-bounds",
        "in-buffers",
        ("in_, 2, kTile * sizeof(float)", "in_, 2, kTile"),
    ),
    fault("count in bytes", "stream", "out-of-bounds", "shift", ("1.0F, count", "1.0F, count * 4")),
    fault(
        "no global buffer",
        "stream",
        "out-of-bounds",
        "store",
        ("y_.SetGlobalBuffer((__gm__ float*)y + start, length_);", ""),
    ),
    fault("no local tensor", "stream", "out-of-bounds", "scale", ("Muls(y, x_tile_", "Muls(y, LocalTensor<float>()")),
    fault("raw pointer", "scalar", "out-of-bounds", "read", ("i < cols", "i <= cols")),
    fault("scalar index", "rows", "out-of-bounds", "inverse", ("1.0F / stat.GetValue(0)", "1.0F / stat.GetValue(8)")),
    fault(
        "negative length",
        "stream",
        "wrong-length",
        "load",
        ("stream[4]", "stream[5]"),
        ("offset < length_", "offset == 0 || offset < length_"),
    ),
    fault("UB too small", "rows", "buffer-capacity", "work-buffer", ("work_buffer, 1024", "work_buffer, 190 * 1024")),
    fault("static UB too small", "manual", "buffer-capacity", "sum-buffer", ("2 * kTile", "192 * kTile")),
    fault("narrower argument", "stream", "argument-mismatch", "launch", ("np.float32", "np.float16")),
]

ALIGNMENT = [
    fault(
        "UB address", "manual", "misaligned", "abs", ("Abs(sum,", "Abs(sum[3],"), ("Add(sum, sum,", "Add(sum, sum[3],")
    ),
    fault(
        "GM address",
        "cores",
        "misaligned",
        "read-total",
        ("DataCopy(all, sums,", "DataCopy(all, sums.ReinterpretCast<uint8_t>()[2].ReinterpretCast<float>(), 0 *"),
    ),
    fault("load rounded down", "stream", "misaligned", "load", (LOAD, "DataCopy(raw, x_[offset], count)")),
    fault("store rounded down", "stream", "misaligned", "store", (STORE, "DataCopy(y_[offset], done, count)")),
]

GARBAGE = [
    fault("short load", "stream", "wrong-length", "load", ("x_[offset], Row(count)", "x_[offset], Row(count / 4)")),
    fault("short compute", "stream", "wrong-length", "scale", ("scale_, count", "scale_, count / 2")),
    fault("too few repeats", "stream", "wrong-length", "scale", (SCALE, "Brcb(y, x_tile_, count / 128, {})")),
    fault(
        "short before work in place",
        "stream",
        "wrong-length",
        "scale",
        (SCALE, "Muls(y, x_tile_, scale_, 64)"),
        ("// @scale", "// @scale\nAdds(y, y, 0.0F, 8);"),
    ),
    fault(
        "long store", "stream", "wrong-length", "store", ("done, Row(count)", "done, Row(kTile)"), ROOMY, KEEPS_THE_REST
    ),
    fault("accumulator", "stream", "uninitialized", "scale", (SCALE, "Axpy(y, x_tile_, scale_, count)")),
    fault("member never set", "stream", "uninitialized", "scale", ("scale_ = 3.0F;", "")),
    fault("local never set", "scalar", "uninitialized", "write", ("float sum = 0;", "float sum;")),
    fault("filler in a sum", "rows", "padding", "sum", ("work, cols", "work, width")),
    fault("garbage in a maximum", "rows", "padding", "max", ("{false, 0, 0, 0}", "{false, 0, 5, 0}")),
    fault(
        "sum of a whole buffer",
        "rows",
        "wrong-length",
        "sum",
        ("Exp(result, result, width)", "Exp(result, result, cols)"),
        ("0), width)", "0), cols)"),
        ("work, cols", "work, 128"),
    ),
    fault(
        "through GetValue", "rows", "wrong-length", "inverse", ("1.0F / stat.GetValue(0)", "1.0F / stat.GetValue(1)")
    ),
    fault("source as work buffer", "rows", "clobbered-source", "max", ("stat, scores, work", "stat, scores, scores")),
    fault(
        "atomic into empty",
        "cores",
        "uninitialized",
        "accumulate",
        ("np.zeros(64, np.float32)", "np.empty(64, np.float32)"),
    ),
]

UNWRITTEN = [
    fault("shares too short", "stream", "unwritten-output", "launch", ("x.size, 512", "x.size, 384")),
    fault(
        "tail tile dropped", "stream", "unwritten-output", "loop", ("offset < length_;", "offset + kTile <= length_;")
    ),
    fault("store in elements", "stream", "wrong-length", "store", ("done, Row(count)", "done, Row(count / 4)")),
    fault("store never moves", "stream", "wrong-offset", "store", ("y_[offset]", "y_[0]"), ("out_, 2,", "out_, 1,")),
    fault("no store", "stream", "unwritten-output", "launch", (STORE, "")),
    fault("one share for all", "stream", "core-overlap", "y-share", ("GetBlockIdx() * share", "0")),
]

ORDER = [
    fault(
        "no queue handoff",
        "stream",
        "missing-sync",
        "scale",
        ("in_.EnQue(raw);", ""),
        ("x_tile_ = in_.DeQue<float>();", ""),
    ),
    fault("no DeQue", "stream", "missing-sync", "scale", ("x_tile_ = in_.DeQue<float>();", "")),
    fault("output queue as VECIN", "stream", "missing-sync", "store", ("TPosition::VECOUT", "TPosition::VECIN")),
    fault(
        "barrier for a flag",
        "manual",
        "missing-sync",
        "abs",
        ("SetFlag<HardEvent::MTE2_V>(EVENT_ID0)", "PipeBarrier<PIPE_MTE2>()"),
        ("WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);", ""),
    ),
    fault("V after V", "manual", "missing-sync", "add", ("PipeBarrier<PIPE_V>();  // @barrier", "")),
    fault(
        "S after V",
        "rows",
        "missing-sync",
        "centre",
        ('"kernel.cpp"', '"kernel.cpp", auto_sync=False'),
        ("Exp(", "PipeBarrier<PIPE_ALL>(); Exp("),
        ("ReduceSum(", "PipeBarrier<PIPE_V>(); ReduceSum("),
    ),
    fault(
        "no barrier between cores", "cores", "core-overlap", "accumulate", ("SyncAll();", "PipeBarrier<PIPE_ALL>();")
    ),
    fault(
        "a scan is no poll",
        "cores",
        "core-overlap",
        "store",
        ("// @store", "// @store\nfor (int i = 0; i < 6000; ++i) *(volatile float*)((float*)y + i % 384);"),
    ),
    fault("not atomic", "cores", "core-overlap", "accumulate", ("SetAtomicAdd<float>();", "")),
    fault("shared cache line", "scalar", "core-overlap", "write", ("kSlot = 16", "kSlot = 1"), ("y[:, 0]", "y[0, :4]")),
    fault(
        "copy past the cache",
        "cores",
        "missing-sync",
        "read-total",
        ("SyncAll();", "SyncAll(); if (block_idx == 0) sums.SetValue(0, sums.GetValue(0)); SyncAll();"),
    ),
    fault(
        "stale cache",
        "cores",
        "missing-sync",
        "divide",
        ("DataCopy(row, source, kWidth);", "sums.GetValue(0); SyncAll(); DataCopy(row, source, kWidth);"),
        ("Div(", "sums.GetValue(0); Div("),
    ),
]

QUEUES = [
    fault("never freed", "stream", "queue-misuse", "alloc", ("in_.FreeTensor(x_tile_);", "")),
    fault("no EnQue", "stream", "queue-misuse", "dequeue", ("in_.EnQue(raw);", "")),
    fault(
        "freed twice",
        "stream",
        "queue-misuse",
        "free-out",
        ("out_.FreeTensor(done);", "out_.FreeTensor(done); out_.FreeTensor(done);"),
    ),
    fault(
        "used after free",
        "stream",
        "queue-misuse",
        "scale",
        ("// @dequeue", "in_.FreeTensor(x_tile_);"),
        ("in_.FreeTensor(x_tile_);  // @free", ""),
    ),
    fault("freed to the wrong queue", "stream", "queue-misuse", "free", ("in_.FreeTensor", "out_.FreeTensor")),
    fault(
        "beyond the depth",
        "stream",
        "queue-misuse",
        "enqueue",
        ("in_.EnQue(raw);", "in_.EnQue(raw); in_.EnQue(in_.AllocTensor<float>());"),
    ),
    fault("no InitBuffer", "stream", "queue-misuse", "alloc", ("pipe_.InitBuffer(in_, 2, kTile * sizeof(float));", "")),
    fault(
        "no first set",
        "manual",
        "queue-misuse",
        "wait-for-space",
        ("SetFlag<HardEvent::V_MTE2>(EVENT_ID0);  // @first-set", ""),
    ),
    fault(
        "another id",
        "manual",
        "queue-misuse",
        "wait-for-data",
        ("WaitFlag<HardEvent::MTE2_V>(EVENT_ID0)", "WaitFlag<HardEvent::MTE2_V>(EVENT_ID1)"),
    ),
    fault(
        "flag left up", "manual", "queue-misuse", "used", ("WaitFlag<HardEvent::V_MTE2>(EVENT_ID0);  // @last-wait", "")
    ),
    fault(
        "set twice",
        "manual",
        "queue-misuse",
        "first-set",
        ("// @first-set", "SetFlag<HardEvent::V_MTE2>(EVENT_ID0);  // @first-set"),
    ),
    fault(
        "a core skips the barrier",
        "cores",
        "queue-misuse",
        "barrier",
        ("SyncAll();", "if (block_idx == 2) return; SyncAll();"),
    ),
    fault("more blocks than cores", "cores", "queue-misuse", "barrier", ("blocks = 6", "blocks = 49")),
]

PRECONDITIONS = [
    fault("256 repeats", "manual", "api-misuse", "abs", ("kTile / 64, {1, 1, 8, 8}", "256, {1, 1, 0, 0}")),
    fault("mask too wide", "manual", "api-misuse", "abs", ("64, kTile / 64", "128, kTile / 128")),
    fault(
        "mode that the pair lacks",
        "manual",
        "api-misuse",
        "cast",
        ("Cast(out, sum, RoundMode::CAST_RINT", "Cast(out.ReinterpretCast<bfloat16_t>(), sum, RoundMode::CAST_NONE"),
    ),
    fault(
        "bf16 arithmetic",
        "manual",
        "api-misuse",
        "abs",
        (ABS, "Abs(sum.ReinterpretCast<bfloat16_t>(), in.ReinterpretCast<bfloat16_t>(), 2 * kTile)"),
    ),
    fault("too much padding", "rows", "api-misuse", "load", ("{false, 0, 0, 0}", "{true, 0, 53, 0}")),
    fault("barrier on S", "manual", "api-misuse", "barrier", ("// @barrier", "PipeBarrier<PIPE_S>();  // @barrier")),
    fault("partial overlap", "manual", "clobbered-source", "add", ("Add(sum, sum,", "Add(sum[8], sum,")),
]

NUMBERS = [
    fault("exp overflows", "rows", "overflow", "exp", ("-stat.GetValue(0)", "0")),
    fault(
        "cast overflows",
        "manual",
        "overflow",
        "cast",
        ("// @add", "PipeBarrier<PIPE_V>(); Muls(sum, sum, 1e5F, kTile);"),
        ("array_equal(y, (np.abs(x) + x).astype(np.float16))", "allclose(y, (np.abs(x) + x) * 1e5, rtol=1e-3)"),
    ),
    fault(
        "logarithm of a negative",
        "stream",
        "domain",
        "shift",
        ("Adds(y, y, 1.0F, count)", "Ln(y, y, count)"),
        ("3 * x + 1", "np.log(np.abs(3 * x))"),
    ),
    fault(
        "division by zero",
        "cores",
        "domain",
        "divide",
        ("DataCopy(all, sums, kWidth);", "Duplicate(all, 0.0F, kWidth);"),
    ),
    fault("scalar division by zero", "rows", "domain", "inverse", ("-stat.GetValue(0)", "-400")),
]

CRASHES = [
    fault("null pointer", "scalar", "crash", "read", ("row_sums[4](x,", "row_sums[4](None,")),
    fault("integer division", "scalar", "crash", "write", (WRITE, "sums.SetValue(kSlot / (cols - 50), sum);")),
    fault(
        "endless recursion",
        "scalar",
        "crash",
        "deep",
        ("constexpr int32_t", "int Deep(int n) { return Deep(n + 1) + 1; }  // @deep\nconstexpr int32_t"),
        ("sum = 0", "sum = Deep(0)"),
    ),
    fault("assertion", "scalar", "crash", "write", (WRITE, "ASSERT(sum < 0);")),
]


@pytest.mark.parametrize(
    ("kernel", "edits", "cause", "mark"),
    BOUNDS + ALIGNMENT + GARBAGE + UNWRITTEN + ORDER + QUEUES + PRECONDITIONS + NUMBERS + CRASHES,
)
def test_one_fault_is_one_finding(debug, kernel, edits, cause, mark):
    outcome = debug(kernel, *edits)
    assert outcome.findings == [(cause, mark)]
    assert (outcome.status, outcome.report["verdict"]) == (1, "bug")
    assert outcome.report["findings"][0]["confirmed"]


def test_independent_faults_are_all_found_in_one_run(debug):
    outcome = debug(
        "stream",
        ("x_tile_ = in_.DeQue<float>();", ""),
        (STORE, "DataCopy(y_[offset], done, count)"),
        ("out_.FreeTensor(done);", ""),
    )
    assert sorted(cause for cause, _ in outcome.findings) == ["misaligned", "missing-sync", "queue-misuse"]
    assert outcome.findings[-1] == ("missing-sync", "scale")  # It did no harm in this run.


@pytest.mark.parametrize(
    ("comparison", "edit", "finding"),
    [
        ("y * 2, 6 * x + 2", ("offset < length_;", "offset + kTile <= length_;"), ("unwritten-output", "loop")),
        (
            "y.sum(), (3 * x + 1).sum()",
            ("offset < length_;", "offset + kTile <= length_;"),
            ("unwritten-output", "loop"),
        ),
        ("y.sum(), (3 * x + 1).sum()", (STORE, "DataCopy(y_[offset], done, count)"), ("misaligned", "store")),
    ],
)
def test_unwritten_output_is_found_through_post_processing(debug, comparison, edit, finding):
    assert debug("stream", edit, ("y, 3 * x + 1", comparison)).findings == [finding]


def test_garbage_times_zero_is_a_bug_although_the_test_passes(debug):
    outcome = debug("stream", (SCALE, "Muls(y, y, 0.0F, count); Axpy(y, x_tile_, scale_, count)"))
    assert (outcome.findings, outcome.report["comparisons"][0]["mismatches"]) == ([("uninitialized", "scale")], 0)


def test_a_race_names_both_accesses(debug):
    outcome = debug("stream", ("in_.EnQue(raw);", ""), ("x_tile_ = in_.DeQue<float>();", ""))
    assert outcome.mark_at(outcome.report["findings"][0]["related"][0]) == "load"


@pytest.mark.parametrize(
    ("kernel", "edit"), [("scalar", ("++i", "i *= 2")), ("stream", ("offset += kTile", "offset *= 2"))]
)
def test_an_endless_loop_is_named_within_the_timeout(debug, kernel, edit):
    debug(
        kernel,
        edit,
        ("module.stream[4]" if kernel == "stream" else ".row_sums[4]", "pass  # " if kernel == "stream" else "  # "),
    )  # Fills the cache.
    assert debug(kernel, edit, flags=("--timeout", 5)).findings[0] == ("crash", "loop")


def test_clang_gives_the_same_line(debug, monkeypatch):
    monkeypatch.setenv("TILEPROBE_CXX", "clang++")
    assert debug("scalar", ("i < cols", "i <= cols")).findings == [("out-of-bounds", "read")]
