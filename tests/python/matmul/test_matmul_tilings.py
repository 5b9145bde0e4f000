"""What GetTiling gives, against the constraints that the vendor's reference lists for a TCubeTiling."""

from math import ceil
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

KIB = 1024
FLOAT, HALF, INT8, INT4 = 0, 1, 2, 29
BYTES = {FLOAT: 4, HALF: 2, INT8: 1, INT4: 0.5}


def request(m, n, k, cores=1, dtype=HALF, base_m=-1, base_n=-1, single_m=-1, splits_k=0, in_ub=0, l1=-1):
    """Its fields are in the order that tilings.cpp reads."""
    shape = {"dtype": dtype, "m": m, "n": n, "k": k, "cores": cores}
    return SimpleNamespace(
        **shape, base_m=base_m, base_n=base_n, single_m=single_m, splits_k=splits_k, in_ub=in_ub, l1=l1
    )


def random_request(random):
    def length():
        return random.choice([random.randint(1, 40), random.randint(64, 5000), 64 * random.randint(1, 100)])

    m, n, k = length(), length(), length()
    return request(
        *(m, n, k, random.choice([1, 2, 20, 24, 40, 48]), random.choice(list(BYTES))),
        base_m=random.choice([-1, -1, 16, 64]) if m >= 64 else -1,
        base_n=random.choice([-1, -1, 64, 256]) if n >= 256 else -1,
        splits_k=random.randint(0, 1),
        in_ub=random.randint(0, 1),
        l1=random.choice([-1, 64 * KIB]),
    )


RANDOM = [random_request(Random(seed)) for seed in range(400)]
CHOSEN = {
    "even": request(640, 1024, 512, 48),
    "uneven": request(1000, 700, 500, 24),
    "fixed share": request(4096, 512, 64, 4, single_m=256),
    "split": request(16, 16, 1024, 20, splits_k=1),
    "huge": request(2**31 - 1, 2**31 - 1, 2**31 - 1, 48),
}
REFUSED = [
    (request(0, 16, 16), "M is 0"),
    (request(64, 64, 64, 0), "SetDim gives 0 cores"),
    (request(12, 64, 64, base_m=32), "baseM is 32, and M is only 12"),
    (request(64, 64, 64, base_n=24), "no multiple of 16"),
    (request(512, 512, 64, base_m=256, base_n=256), "does not fit 131072 bytes of L0C"),
    (request(512, 512, 64, base_m=128, base_n=128, l1=KIB), "1024 bytes of L1"),
]


def test_tilings_are_legal_and_impossible_ones_are_refused(cli):
    requests = [*RANDOM, *CHOSEN.values(), *(each for each, _ in REFUSED)]
    text = "".join(" ".join(map(str, vars(each).values())) + "\n" for each in requests)
    done = cli("run", Path(__file__).with_name("tilings.cpp"), stdin=text)
    lines = done.stdout.splitlines()
    assert len(lines) == len(requests), done.stderr
    assert lines[-len(REFUSED) :] == ["none"] * len(REFUSED)
    assert [why for _, why in REFUSED if why not in done.stderr] == []

    tilings = [parsed(line) for line in lines[: -len(REFUSED)]]
    for asked, tiling in zip(requests, tilings, strict=False):
        check_shares(asked, tiling)
        check_blocks(asked, tiling)
    chosen = dict(zip(CHOSEN, tilings[len(RANDOM) :], strict=True))
    assert (chosen["even"].usedCoreNum, chosen["even"].singleCoreM, chosen["even"].singleCoreN) == (40, 128, 128)
    assert chosen["uneven"].usedCoreNum == 24
    assert (chosen["fixed share"].singleCoreM, chosen["fixed share"].singleCoreN) == (256, 512)
    assert chosen["split"].singleCoreK == 64


def parsed(line):
    if line == "none":
        pytest.fail("a request that has legal tilings was refused")
    return SimpleNamespace(**{name: int(value) for name, value in (word.split("=") for word in line.split())})


def check_shares(asked, t):
    assert (t.M, t.N, t.Ka, t.Kb, t.isBias, t.iterateOrder) == (asked.m, asked.n, asked.k, asked.k, 1, 1)
    assert 0 < t.singleCoreM <= t.M
    assert 0 < t.singleCoreN <= t.N
    assert t.singleCoreK == t.Ka or asked.splits_k
    shares = ceil(t.M / t.singleCoreM) * ceil(t.N / t.singleCoreN) * ceil(t.Ka / t.singleCoreK)
    assert t.usedCoreNum == (shares if asked.single_m < 0 else min(shares, asked.cores)) <= asked.cores


def check_blocks(asked, t):
    size = BYTES[asked.dtype]
    assert asked.base_m in {-1, t.baseM}
    assert asked.base_n in {-1, t.baseN}
    assert t.baseM % 16 == t.baseN % 16 == t.baseK % max(16, 32 / size) == 0
    assert 0 < t.baseM * t.baseK * size * t.dbL0A <= 64 * KIB
    assert 0 < t.baseN * t.baseK * size * t.dbL0B <= 64 * KIB
    assert 0 < t.baseM * t.baseN * 4 * t.dbL0C <= 128 * KIB
    assert t.baseN * 4 <= KIB
    assert t.depthA1 / (t.stepM * t.stepKa) in {1, 2}
    assert t.depthB1 / (t.stepN * t.stepKb) in {1, 2}
    in_l1 = (t.baseM * t.depthA1 + t.baseN * t.depthB1) * t.baseK * size + 4 * t.baseN
    assert in_l1 == t.shareL1Size <= (asked.l1 if asked.l1 > 0 else 512 * KIB)
