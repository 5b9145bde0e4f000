"""`tileprobe cast` against brute force, with casts that are worked out in NumPy's doubles."""

import itertools
import json
import random

import ml_dtypes
import numpy as np
import pytest

from tileprobe import _core

FLOATS = {
    "fp64": np.float64,
    "fp32": np.float32,
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2": ml_dtypes.float8_e5m2,
}
INTEGERS = {name: np.dtype(name).type for name in ("int32", "int16", "int8", "uint32", "uint16", "uint8")}
TYPES = FLOATS | INTEGERS
ROUNDINGS = {
    "nearest_even": np.rint,
    "nearest_away": lambda x: np.trunc(x) + np.copysign(np.abs(x - np.trunc(x)) >= 0.5, x),
    "down": np.floor,
    "up": np.ceil,
    "toward_zero": np.trunc,
    "odd": lambda x: np.where(np.abs(np.fmod(np.trunc(x), 2)) == 1, np.trunc(x), np.copysign(np.ceil(np.abs(x)), x)),
}


def to_integer(x, dtype, rounding, overflow):
    info, whole = np.iinfo(dtype), ROUNDINGS[rounding](x)
    kept = np.clip(np.where(np.isinf(x), x, whole), info.min, info.max)
    if overflow == "wrap":
        kept = np.where(np.isinf(x), kept, np.fmod(whole, 2.0**32).astype(np.int64).astype(dtype))
    return np.where(np.isnan(x), 0, kept) + 0.0


def to_float(x, dtype, rounding, overflow):
    info = ml_dtypes.finfo(dtype)
    place = np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant
    rounded, largest = np.ldexp(ROUNDINGS[rounding](np.ldexp(x, -place)), place), float(info.max)
    stays = {"down": x > 0, "up": x < 0, "toward_zero": True, "odd": True}.get(rounding, False) & np.isfinite(x)
    beyond = np.where(stays | (overflow == "saturate"), largest, np.float64(dtype(np.inf)))
    result = np.copysign(np.where(np.isinf(x) | (np.abs(rounded) > largest), beyond, rounded), x)
    return np.where(np.isnan(x), 0.0 if overflow == "saturate" else np.nan, result)


def through(x, hops):
    with np.errstate(all="ignore"):
        for name, rounding, overflow in hops:
            x = (to_float if name in FLOATS else to_integer)(x, TYPES[name], rounding, overflow)
    return x


def differ(x, hops):
    a, b = through(x, hops), through(x, hops[-1:])
    return (a.view(np.int64) != b.view(np.int64)) & ~(np.isnan(a) & np.isnan(b))


def values_of(name, codes):
    with np.errstate(all="ignore"):
        return np.asarray(codes).astype(f"u{np.dtype(TYPES[name]).itemsize}").view(TYPES[name]).astype(np.float64)


def answer(*types, **options):
    return json.loads(_core.cast_report(list(types), **options).to_json())


def random_hops(chance):
    """Mostly with one mode and through wide types, so that many chains are equal and few are so trivially."""
    usual = chance.choice(list(ROUNDINGS)), chance.choice(["standard", "standard", "saturate", "wrap"])
    early = [chance.choice([*TYPES, "fp32", "fp16", "int32"]) for _ in range(chance.choice([1, 1, 1, 2]))]
    other = chance.choice(["odd", *ROUNDINGS]), usual[1]
    return [*((name, *chance.choice([usual, other])) for name in early), (chance.choice(list(TYPES)), *usual)]


def check(source, hops, values):
    report = answer(source, *map(":".join, hops))
    if report["verdict"] == "bug":
        evidence = report["findings"][0]["evidence"]
        value = values_of(source, np.array([int(evidence["counterexample_bits"], 16)], np.uint64))
        assert differ(value, hops).all(), (source, hops)
        told = report["counterexample"], evidence["chained"], evidence["direct"]
        np.testing.assert_array_equal(
            [[float(each)] for each in told], [value, through(value, hops), through(value, hops[-1:])]
        )
    else:
        assert report["verdict"] == "pass", (source, hops)
        assert not differ(values, hops).any(), (source, hops)
    return "every step" in report["summary"]


def test_the_oracle_rounds_as_numpy_does():
    values = values_of("fp32", np.random.default_rng(0).integers(0, 2**32, 20000))
    for name in FLOATS:
        with np.errstate(all="ignore"):
            expected = values.astype(np.float32).astype(FLOATS[name]).astype(np.float64)
        np.testing.assert_array_equal(through(values, [(name, "nearest_even", "standard")]), expected)


@pytest.mark.parametrize("source", ["fp16", "bf16", "int16", "uint16", "fp8_e4m3", "int8"])
def test_agrees_with_trying_every_value(source):
    chance = random.Random(source)
    values = values_of(source, np.arange(256 ** np.dtype(TYPES[source]).itemsize))
    by_steps = sum(check(source, random_hops(chance), values) for _ in range(50))
    assert by_steps > 0 or len(values) == 256


@pytest.mark.parametrize("source", ["fp32", "int32", "fp64"])
def test_a_wide_source_agrees_around_every_tie(source):
    chance, width = random.Random(source), 8 * np.dtype(TYPES[source]).itemsize
    generator = np.random.default_rng(0)
    sizes = generator.normal(size=6000) * 2.0 ** generator.uniform(-26, 33, 6000)
    with np.errstate(all="ignore"):
        codes = sizes.astype(TYPES[source]).view(f"u{width // 8}")
    cut = generator.integers(0, width - 8, len(codes)).astype(codes.dtype)
    ties = codes >> cut << cut
    values = values_of(source, np.concatenate([ties - 1, ties, ties + 1]))
    assert sum(check(source, random_hops(chance), values) for _ in range(25)) > 0


@pytest.mark.parametrize(
    ("chain", "verdict"),
    [
        ("int32 fp32 fp16", "pass"),
        ("fp16 fp32 bf16", "pass"),
        ("bf16 fp32 fp16", "pass"),
        ("int32 fp32 bf16", "bug"),
        ("fp32 fp16 int8", "bug"),
        ("fp32 fp16:odd int8", "pass"),
        ("fp64 fp32 bf16", "bug"),
        ("fp64 fp32:CAST_ODD bf16", "pass"),
        ("fp64 fp32:trunc int16:trunc", "pass"),
        ("int64 fp64 fp32", "bug"),
        ("int64 fp64:odd fp32", "pass"),
        ("uint64 fp64 int32", "pass"),
        ("int64 int32:wrap int16:wrap", "pass"),
        ("int64 int32:wrap int16", "bug"),
        ("int32 uint32:wrap bool", "pass"),
        ("hif8 fp16 fp32", "pass"),
        ("int4 fp8_e4m3 int8", "pass"),
        ("int4 fp8_e5m2:saturate uint8", "pass"),
        ("fp8_e8m0 fp16 fp32", "bug"),
    ],
)
def test_known_chains(chain, verdict):
    assert answer(*chain.split())["verdict"] == verdict


def test_a_counterexample_holds_however_ties_are_broken():
    for source, *rest in (["int32", "fp32", "bf16"], ["fp32", "fp16", "int8"]):
        value = np.array([answer(source, *rest)["counterexample"]], np.float64)
        for rounding in ("nearest_even", "nearest_away"):
            assert differ(value, [(name, rounding, "standard") for name in rest]).all()


def test_tells_a_lost_range_from_a_second_rounding():
    assert answer("bf16", "fp16", "int32")["findings"][0]["cause"] == "overflow"
    (finding,) = answer("fp32", "fp16", "int8")["findings"]
    assert finding["cause"] == "round-mode"
    assert "`odd`" in finding["fix"]


@pytest.mark.parametrize(
    ("soc", "chain"),
    [
        ("A2", "int32 fp16"),
        ("A2", "bf16 fp32 fp16"),
        ("A2", "int64 fp32 fp16 int8"),
        ("950", "int32 fp32 fp16"),
        ("950", "bf16 fp16"),
        ("950", "int8 fp16 fp32 fp8_e4m3"),
    ],
)
def test_two_types_stand_for_the_platforms_chain(soc, chain):
    types = chain.split()
    assert answer(types[0], types[-1], soc=soc)["chain"] == types
    assert _core.cast_path(types[0], types[-1], soc) == types[1:]


def test_no_chain_goes_through_a_type_that_loses_values():
    assert _core.cast_path("uint32", "fp32", "950") is None
    for soc, source, target in itertools.product(["A2", "950"], TYPES, INTEGERS):
        limits = np.array([np.iinfo(target).min, np.iinfo(target).max], np.float64)
        hops = [(name, "nearest_even", "standard") for name in _core.cast_path(source, target, soc) or []]
        assert (through(limits, hops) == limits).all()


def test_the_command(cli):
    equal = cli("cast", "int32", "fp16", "--soc", "Ascend950", "--json", "equal.json")
    assert (equal.status, equal.report["verdict"], equal.report["findings"]) == (0, "pass", [])
    assert "int32 → fp32 → fp16" in equal.stdout
    unequal = cli("cast", "torch.float32", "half", "INT8", "--round", "round", "--json", "-")
    assert unequal.status == 1
    assert differ(
        np.array([unequal.report["counterexample"]]), [(name, "nearest_away", "standard") for name in ("fp16", "int8")]
    )
    wrong = cli("cast", "fp32", "fp17", "int8")
    assert wrong.status == 2
    assert "`fp17` is no element type" in wrong.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fp32", "2 to 16 types"),
        ("fp32 " * 17, "2 to 16 types"),
        ("fp32 fp32", "needs no cast"),
        ("fp32:odd fp16 int8", "is the source"),
        ("fp32 fp16:sideways int8", "no round mode"),
        ("fp32 fp16: int8", "no round mode"),
        ("fp32 fp8_e4m3", "Atlas A2 has no instruction"),
    ],
)
def test_refusals(words, cause):
    with pytest.raises(_core.InputError, match=cause):
        answer(*words.split())


def legalized(source, target, soc, attributes="round=nearest_away"):
    text = f"""tileprobe_ir 1
    graph g(%x: {source}[2], %y: {target}[2]) {{
      if condition=1 {{
        %c = cast %x, dtype={target}, {attributes} @1
        move %y, %c
      }} else {{
      }}
    }}
    @1 = cast "kernel.py":7
    """
    return _core.passes.legalize_tile_cast(_core.ir.Graph.from_text(text), soc)


def test_the_pass_makes_a_chain_that_rounds_and_wraps_as_the_instructions_do():
    graph, y = legalized("fp32", "int8", "A2"), np.zeros(2, np.int8)
    assert "hop=2, hops=2" in graph.text()
    _core.launch_graph(graph, [np.array([2.4999, 130], np.float32), y], __file__, 1, None)
    assert y.tolist() == [3, -126]
    assert "wrap" not in legalized("fp32", "int8", "A2", "round=up, overflow=saturate").text()


def test_the_pass_follows_the_platform():
    assert [legalized("int32", "fp16", soc).text().count("= cast %") for soc in ("A2", "950")] == [1, 2]
    with pytest.raises(_core.InputError, match=r"kernel\.py:7: Ascend950 has no instruction that casts uint32 to fp32"):
        legalized("uint32", "fp32", "950")
