"""The acceptance standards, against their definitions in NumPy."""

import ml_dtypes
import numpy as np
import pytest

import tileprobe

BF16 = ml_dtypes.bfloat16
# t, rtol, atol, cap, small, slack, precision and least exponent.
LIMITS = {
    np.float16: (2**-10, 2**-9, 2**-9, 0.1, 2**-11, 2**-16, 10, -14),
    BF16: (2**-7, 2**-6, 2**-6, 1, 2**-8, 2**-16, 7, -126),
    np.float32: (2**-13, 2**-10, 2**-16, 0.01, 2**-14, 2**-30, 23, -126),
}
WITH_PEER = ("three-way-l0", "three-way-l1", "three-way-l2", "small-values")


def verdicts(actual, golden, peer):
    t, rtol, atol, cap, small, slack, precision, least = LIMITS[actual.dtype.type]
    a, g, p = (each.astype(np.float64) for each in (actual, golden, peer))
    wide = actual.dtype == np.float32
    e, peer_e = abs(a - g), abs(p - g)
    r, peer_r = (each / np.where(g == 0, 2**-23, abs(g)) for each in (e, peer_e))
    ulps = e / 2 ** (np.maximum(np.floor(np.log2(np.where(g == 0, 1, abs(g)))), least) - precision)
    cosine = a @ g / np.linalg.norm(a) / np.linalg.norm(g)
    guarded = e / (abs(g) + 1e-7)
    pairs = [(r.max(), peer_r.max()), (r.mean(), peer_r.mean()), (np.mean(e**2) ** 0.5, np.mean(peer_e**2) ** 0.5)]
    ratios = np.array([ours / max(theirs, small) for ours, theirs in pairs])
    share_is_met = np.mean(r < 0.001) > 0.999 if wide else np.mean(r < 0.01) > 0.99
    return {
        "network": cosine > 0.99 and e.max() < 0.001,
        "first-bad-operator": np.mean(r < 0.001) >= 0.6,
        "double-thousandth": np.mean(r < 0.001) >= 0.999,
        "api-check": cosine > 0.99 and (e.max() < 0.001 or share_is_met),
        "mere-mare": guarded.mean() < t and guarded.max() < 10 * t,
        "mixed-tolerance": np.mean(e <= atol + rtol * abs(g)) >= 0.99 and np.all((e <= cap) | (ulps <= 32)),
        "ulp": (ulps.mean() < 64 or np.mean(ulps > 32) < 0.05) if wide else np.mean(ulps > 1) < 0.001,
        "three-way-l0": np.all(ratios <= [10, 2, 2]),
        "three-way-l1": np.all(ratios <= [5, 1.5, 1.5]),
        "three-way-l2": np.all(ratios <= [2, 1.2, 1.2]),
        "small-values": np.sum((abs(g) < small) & (e > slack))
        <= 2 * max(1, np.sum((abs(g) < small) & (peer_e > slack))),
    }


@pytest.mark.parametrize("dtype", LIMITS)
def test_each_standard_decides_as_it_is_defined(dtype):
    random, seen = np.random.default_rng(1), set()
    for _ in range(40):
        golden = random.standard_normal(2000) * 10 ** random.uniform(-4, 1)
        golden[: random.integers(2)] = 0
        level = 10 ** random.uniform(-8, -0.5)
        actual, peer = (
            (golden * (1 + random.standard_normal(2000) * level * times)).astype(dtype)
            for times in (1, 10 ** random.uniform(-1, 0.2))
        )
        actual[random.integers(2000, size=random.choice([0, 0, 1, 5, 60]))] += dtype(10 ** random.uniform(-4, 0.5))
        for name, expected in verdicts(actual, golden, peer).items():
            result = tileprobe.compare(actual, golden, standard=name, peer=peer if name in WITH_PEER else None)
            assert bool(result) == result.standard.passed == expected, str(result)
            seen.add((name, bool(expected)))
    # Each has passed and failed, but bf16 is too coarse to be within a thousandth.
    assert len(seen) == (20 if dtype is BF16 else 22)


def test_a_pass_by_share_that_hides_a_tail_is_pointed_out(cli, tmp_path):
    golden = np.random.default_rng(0).standard_normal(100_000).astype(np.float32)
    actual = golden * (1 + np.random.default_rng(1).uniform(-1e-5, 1e-5, golden.shape)).astype(np.float32)
    np.save(tmp_path / "golden.npy", golden)
    assert tileprobe.compare(actual, golden, standard="double-thousandth").standard.hidden == ""
    actual[-24:] = 0
    np.save(tmp_path / "out.npy", actual)
    done = cli("compare", "out.npy", "golden.npy", "--standard", "double-thousandth")
    (comparison,) = done.report["comparisons"]
    assert (done.status, comparison["passed"], comparison["patterns"][0]["kind"]) == (0, True, "tail")
    assert "hides a pattern" in done.report["summary"]
    assert "last 24 elements" in done.report["notes"][0]["seen"]
    assert "meets double-thousandth" in done.stdout


def test_cosine_does_not_see_a_scale_but_the_report_does():
    golden = np.random.default_rng(0).standard_normal(4096).astype(np.float32) * 1e-4
    result = tileprobe.compare(2 * golden, golden, standard="network")
    assert result
    assert "scaled" in result.standard.hidden


def test_a_smaller_share_than_the_peers_passes_the_ulp_standard():
    golden = np.linspace(1, 2, 1000, endpoint=False).astype(np.float16)
    actual, peer = golden.copy(), golden.copy()
    actual[::100] += 0.01
    peer[::50] += 0.01
    assert not tileprobe.compare(actual, golden, standard="ulp")
    assert tileprobe.compare(actual, golden, standard="ulp", peer=peer)
    assert not tileprobe.compare(peer, golden, standard="ulp", peer=actual)


def test_a_widened_tensor_is_held_to_the_limits_of_the_named_type():
    golden = np.random.default_rng(0).standard_normal(4096).astype(np.float32)
    actual = golden.astype(BF16).astype(np.float32)
    assert not tileprobe.compare(actual, golden, standard="MERE/MARE")
    assert tileprobe.compare(actual, golden, standard="mere-mare:bf16")


def test_one_stray_nan_or_integer_fails():
    golden = np.ones(100_000, np.float32)
    actual = golden.copy()
    actual[5] = np.nan
    assert not tileprobe.compare(actual, golden, standard="double-thousandth")
    assert tileprobe.compare(actual, actual, standard="double-thousandth")
    assert not tileprobe.compare(np.arange(10_000).clip(max=9998), np.arange(10_000), standard="double-thousandth")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"standard": "best"}, "they are network, first-bad-operator"),
        ({"standard": "three-way-l1"}, "needs a peer"),
        ({"standard": "network", "peer": np.ones(4)}, "no use for a peer"),
        ({"peer": np.ones(4)}, "none is named"),
        ({"standard": "network", "rtol": 0.1}, "takes no rtol"),
        ({"standard": "ulp"}, "no limits for fp64"),
        ({"standard": "ulp:hifloat32"}, "no limits of its own"),
        ({"standard": "ulp:fp16", "peer": np.ones(5)}, "the peer is"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(ValueError, match=words):
        tileprobe.compare(np.ones(4), np.ones(4), **options)


def test_folders_with_a_peer(cli, tmp_path):
    golden = np.random.default_rng(0).standard_normal(512)
    for side, errors in {"npu": (1e-3, 3e-2, 0), "gpu": (1e-3, 1e-3), "cpu": (0, 0, 0)}.items():
        (tmp_path / side).mkdir()
        for name, error in zip("abc", errors, strict=False):
            np.save(tmp_path / side / name, golden if side == "cpu" else (golden * (1 + error)).astype(np.float16))
    report = cli("compare", "npu", "cpu", "--standard", "three-way-l1", "--peer", "gpu").report
    assert [(each["name"], each["passed"]) for each in report["comparisons"]] == [("a", True), ("b", False)]
    assert report["verdict"] == "bug"
    assert "c.npy has no partner in the peer" in report["obstacles"][0]["message"]
