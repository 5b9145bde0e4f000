"""`tileprobe.compare` against NumPy's arithmetic, on every kind of array."""

import json
import os
import pickle
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import tileprobe

FLOATS = [np.float64, np.float32, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
INTEGERS = [np.int64, np.int32, np.int16, np.int8, np.uint64, np.uint32, np.uint16, np.uint8, np.bool_, ml_dtypes.int4]
NAN, INF = float("nan"), float("inf")


def noisy_pair(shape, actual_dtype=np.float32, golden_dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    golden = np.abs(rng.standard_normal(shape)) * 2
    actual = golden + np.abs(rng.standard_normal(shape)) * (rng.random(shape) < 0.3)
    return actual.astype(actual_dtype), golden.astype(golden_dtype)


def check_against_numpy(actual, golden, rtol=0.01, atol=0.1, precision=1e-12):
    result = tileprobe.compare(actual, golden, rtol=rtol, atol=atol)
    a, g = actual.astype(np.float64).ravel(), golden.astype(np.float64).ravel()
    wrong = np.flatnonzero(~np.isclose(a, g, rtol, atol, equal_nan=True))
    assert (result.count, result.mismatches, result.runs) == (a.size, wrong.size, 1 + np.sum(np.diff(wrong) > 1))
    assert (result.first_mismatch.flat, result.last_mismatch.flat) == (wrong[0], wrong[-1])
    assert result.first_mismatch.index == list(np.unravel_index(wrong[0], actual.shape))
    for counts, values in [(result.actual_values, a), (result.golden_values, g)]:
        assert counts == {
            "zeros": np.sum(values == 0),
            "nans": np.isnan(values).sum(),
            "infinities": np.isinf(values).sum(),
        }

    lines, columns = np.divmod(wrong, result.map.line_length)
    cells = np.zeros((len(result.map.wrong), len(result.map.wrong[0])), int)
    np.add.at(cells, (lines // result.map.cell_height, columns // result.map.cell_width), 1)
    assert [row + [0] * (cells.shape[1] - len(row)) for row in result.map.wrong] == cells.tolist()
    assert cells.shape[0] <= 16 and cells.shape[1] <= 64

    finite = np.isfinite(a) & np.isfinite(g)
    a, g = a[finite], g[finite]
    error = np.abs(a - g)
    expected = [
        error.max(),
        error.mean(),
        (error[g != 0] / np.abs(g[g != 0])).max(),
        a @ g / np.sqrt((a @ a) * (g @ g)),
    ]
    assert [result.max_abs, result.mean_abs, result.max_rel, result.cosine] == pytest.approx(expected, rel=precision)
    worst = error[error > atol + rtol * np.abs(g)].max()
    assert abs(result.worst_mismatch.actual - result.worst_mismatch.golden) == pytest.approx(worst, rel=precision)


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_every_type(dtype):
    actual, golden = noisy_pair((37, 61))
    golden[::5, ::7] = 0
    check_against_numpy(actual.astype(dtype), golden.astype(dtype))
    check_against_numpy(actual.astype(dtype), golden)


@pytest.mark.parametrize(
    "shape", [(63,), (65537,), (3, 5), (5000, 3), (3000, 9), (20, 1, 5000), (2, 3, 4, 70), (700, 1)]
)
def test_every_shape(shape):
    check_against_numpy(*noisy_pair(shape))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_large_tensors_with_awkward_values(dtype):
    actual, golden = noisy_pair(1_100_003, dtype, dtype)
    actual[[5, 70_000]], golden[[5, 80_000]] = NAN, NAN
    actual[[9, 90_000, 91_000]], golden[[9, 91_000]] = INF, [INF, -INF]
    actual[200_000:210_000], golden[200_000:210_000] = 1.25, 1  # Exactly at the limit.
    actual[300_000:303_000], golden[300_000:303_000] = 0, ml_dtypes.finfo(dtype).smallest_subnormal
    actual[400_000:403_000] = golden[400_000:403_000] = 0
    check_against_numpy(actual, golden, rtol=0.125, atol=0.125, precision=1e-6)
    actual[500_000] = ml_dtypes.finfo(dtype).max
    check_against_numpy(actual, golden, rtol=0.25, atol=0, precision=1e-6)


def test_any_memory_layout():
    actual, golden = noisy_pair((40, 60))
    unaligned = np.frombuffer(b"." + actual.tobytes(), np.float32, offset=1).reshape(actual.shape)
    record = np.zeros(actual.shape, [("flag", np.uint8), ("value", np.float32)])
    record["value"] = actual
    for view in [np.asfortranarray(actual), actual.astype(">f4"), unaligned, record["value"], actual[::-1, ::-1]]:
        check_against_numpy(view, golden)
    check_against_numpy(actual[::3, 1::2], np.broadcast_to(golden[0, :30], (14, 30)))


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    actual, golden = (torch.from_numpy(array) for array in noisy_pair((40, 60)))
    for dtype in [torch.float32, torch.float16, torch.bfloat16, torch.float8_e4m3fn, torch.int64, torch.bool]:
        view = actual.to(dtype).T[3:]
        assert tileprobe.compare(view, view.double().numpy(), 0, 0).passed
    expected = tileprobe.compare(actual.numpy(), golden.numpy())
    assert tileprobe.compare(torch.nn.Parameter(actual), golden.to_sparse()) == expected
    assert tileprobe.compare(torch.complex(golden, actual).conj().imag, -actual).passed
    assert tileprobe.compare(torch.tensor(2.5), 2.5).passed
    with pytest.raises(ValueError, match="meta tensor"):
        tileprobe.compare(actual.to("meta"), golden)


def test_lists_numbers_and_empty_arrays():
    assert tileprobe.compare([[1, 2], [3, 4]], [[1, 2], [3, 5]]).first_mismatch.index == [1, 1]
    assert tileprobe.compare(1.5, np.float32(2)).first_mismatch.index == []
    empty = tileprobe.compare(np.zeros((0, 4)), np.zeros((0, 4)))
    assert (empty.count, empty.passed, empty.cosine) == (0, True, None)


def test_integers_are_exact():
    for dtype, big in [(np.int32, 2**30), (np.int64, 2**62), (np.int64, -(2**63)), (np.uint64, 2**64 - 2)]:
        result = tileprobe.compare(np.array([7, big + 1], dtype), np.array([7, big], dtype))
        assert (result.mismatches, result.max_abs, result.first_mismatch.actual_text) == (1, 1, str(big + 1))
    assert not tileprobe.compare(np.array([-1], np.int64), np.array([2**64 - 1], np.uint64))
    assert tileprobe.compare(np.array([2**62 + 1]), np.array([2**62]), atol=1)


def test_values_that_are_not_finite():
    assert tileprobe.compare([NAN, INF, -INF, 1], [NAN, INF, -INF, 1]).max_abs == 0
    result = tileprobe.compare([NAN, 1, INF, INF, 1, 3], [1, NAN, -INF, 1, INF, 3], rtol=INF, atol=INF)
    assert (result.mismatches, result.max_abs, result.patterns[0].kind) == (5, 0, "nonfinite")
    assert np.isnan(result.first_mismatch.actual)
    assert np.isnan(tileprobe.compare([NAN], [1.0]).max_abs)


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_the_cosine_of_extreme_doubles(scale):
    assert tileprobe.compare([3 * scale, 4 * scale], [4 * scale, 3 * scale]).cosine == pytest.approx(24 / 25)


def test_the_tolerance_fits_the_coarser_type():
    golden = np.linspace(1, 2, 500)
    for dtype in FLOATS:
        assert tileprobe.compare(golden.astype(dtype), golden)
    assert not tileprobe.compare(golden.astype(np.float16).astype(np.float32), golden)
    assert not tileprobe.compare((golden * 1.01).astype(np.float16), golden)
    one_given = tileprobe.compare(golden.astype(np.float16), golden, atol=0.5)
    assert (one_given.rtol, one_given.atol) == (2e-3, 0.5)


@pytest.mark.parametrize(
    ("actual", "options", "cause"),
    [
        (np.zeros((2, 2)), {}, r"\[2, 2\] and the golden is \[4\]"),
        (np.zeros(4, complex), {}, "complex128"),
        (list("abcd"), {}, "type str"),
        (None, {}, "type object"),
        ([1, [2, 3]], {}, "cannot be read as an array"),
        (np.zeros(4), {"rtol": -1}, "rtol"),
        (np.zeros(4), {"atol": NAN}, "atol"),
    ],
)
def test_refusals(actual, options, cause):
    with pytest.raises(ValueError, match=cause):
        tileprobe.compare(actual, np.zeros(4), **options)


def test_fields_work_by_key_and_by_attribute():
    result = tileprobe.compare(np.zeros(64), np.ones(64))
    assert result["patterns"][0]["kind"] == result.patterns[0].kind == "zeros"
    assert (result.cosine, result.max_rel, result.suspects[0].cause) == (None, 1, "unwritten-output")
    assert not result and not hasattr(result.patterns[0], "period")
    assert "64 of 64 elements differ" in str(result) and "mismatches=64" in repr(result)
    assert json.loads(json.dumps(result)) == pickle.loads(pickle.dumps(result)) == result


def test_threads_change_nothing_and_are_reused():
    script = """if True:
        import os, sys, numpy as np, tileprobe
        golden = np.random.default_rng(0).standard_normal(1_500_000, np.float32)
        before = len(os.listdir("/proc/self/task"))
        print(dict(tileprobe.compare(np.roll(golden, 400_000), golden)))
        threads = set(os.listdir("/proc/self/task"))
        assert len(threads) - before < int(os.environ["TILEPROBE_THREADS"])
        tileprobe.compare(golden, golden)
        assert set(os.listdir("/proc/self/task")) == threads and "torch" not in sys.modules
    """
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"TILEPROBE_THREADS": threads})
        for threads in ["1", "3"]
    }
    assert len(outputs) == 1 and b"'shift': 400000" in outputs.pop()


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_large_halves_give_the_statistics_of_numpy(dtype):
    rng = np.random.default_rng(0)
    golden = rng.standard_normal(1_100_003).astype(dtype)
    actual = (golden.astype(np.float32) * rng.uniform(0.99, 1.01, golden.shape)).astype(dtype)
    actual[[5, 700_000, -1]] += 4
    error = np.abs(actual.astype(np.float64) - golden.astype(np.float64))
    result = tileprobe.compare(actual, golden, rtol=0.05, atol=1e-3)
    assert result.mismatches == 3
    assert (result.max_abs, result.mean_abs) == pytest.approx((error.max(), error.mean()), rel=1e-5)
