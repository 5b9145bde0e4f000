"""The syncs, dependencies and workspace of a compiled attention, with the machine as their judge."""

import re

import numpy as np
import pytest

from tileprobe import _core

VECTOR, CUBE = "vec_tile=[16, 32]", "cube_tile=[16, 16, 16, 32, 32, 16, 16]"
ATTENTION = f"""tileprobe_ir 1
graph attention(%q: fp32[32, 32], %k: fp32[32, 32], %v: fp32[32, 32], %out: fp32[32, 32]) {{
  %s = matmul %q, %k, dtype=fp32, b_trans=1, {CUBE}
  %m = reduce %s, axis=1, kind=max, keepdim=1, {VECTOR}
  %d = sub %s, %m, {VECTOR}
  %e = exp %d, {VECTOR}
  %t = reduce %e, axis=1, kind=sum, keepdim=1, {VECTOR}
  %p = div %e, %t, {VECTOR}
  %o = matmul %p, %v, dtype=fp32, {CUBE}
  %r = relu %o, {VECTOR}
  move %out, %r, {VECTOR}
}}
"""
Q, K, V = np.random.default_rng(0).normal(size=(3, 32, 32)).astype(np.float32)


@pytest.fixture(scope="module")
def compiled():
    return _core.passes.stages(_core.ir.Graph.from_text(ATTENTION))[-1][1].text()


def run(text, seed=0):
    out = np.zeros_like(Q)
    result = _core.passes.run(_core.ir.Graph.from_text(text), [Q, K, V, out], seed=seed)
    return out, {hazard["check"] for hazard in result["hazards"]}


def without(text, *parts):
    for part in sorted(parts, key=re.Match.start, reverse=True):
        text = text[: part.start()] + text[part.end() :]
    return text


@pytest.mark.parametrize("seed", range(3))
def test_it_is_right_under_any_schedule(compiled, seed):
    scores = np.exp(Q.astype(np.float64) @ K.T)
    out, hazards = run(compiled, seed)
    np.testing.assert_allclose(out, np.maximum(scores / scores.sum(1, keepdims=True) @ V, 0), atol=1e-4)
    assert hazards == set()


def test_buffers_are_reused(compiled):
    softmax = next(function for function in compiled.split("function ") if "= exp" in function)
    addresses = re.findall(r"in ub at (\d+)", softmax)
    assert len(set(addresses)) < len(addresses)


def test_every_flag_is_needed(compiled):
    flags = list(re.finditer(r"set_flag (from=(\w+), to=(\w+), id=\d).*\n", compiled))
    assert {(flag[2], flag[3]) for flag in flags} >= {("MTE2", "V"), ("V", "MTE3"), ("MTE1", "M"), ("M", "FIX")}
    for flag in flags:
        wait = re.compile(rf"wait_flag {flag[1]}.*\n").search(compiled, flag.end())
        assert run(without(compiled, flag, wait))[1] == {"pipe-race"}, flag[0]


def test_every_barrier_is_needed(compiled):
    barriers = list(re.finditer(r"barrier pipe=(\w+).*\n", compiled))
    assert {barrier[1] for barrier in barriers} >= {"V", "M"}
    for barrier in barriers:
        assert run(without(compiled, barrier))[1] == {"pipe-race"}, barrier[0]


def test_every_dependency_is_needed(compiled):
    lists = list(re.finditer(r"(?<=after=\[)[\d, ]+", compiled))
    assert len(lists) >= 4
    for found in lists:
        ids = found[0].split(", ")
        for dropped in ids:
            rest = ", ".join(each for each in ids if each != dropped)
            assert run(compiled[: found.start()] + rest + compiled[found.end() :])[1], (found[0], dropped)
