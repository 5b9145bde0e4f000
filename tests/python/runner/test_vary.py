"""--vary's rewriting of a test, the search for its sizes, and the search for where failure begins."""

import pytest

from tileprobe import _core
from tileprobe.runner import shrinking
from tileprobe.runner.trial import Case, Facts, Launch
from tileprobe.runner.vary import rewrite, sizes

Likeness = _core.guide.Likeness

# Each leaves in `seen` what the name then holds.
REWRITES = {
    "constant": ("N = 64\nseen = N", "N", 7),
    "annotated": ("N: int = 4 * 16\nseen = N", "N", 7),
    "unpacked": ("é, n, m = 'ü', 2, 3\nseen = n, m", "n", (7, 3)),
    "unpacked from a name": ("S = (2, 3)\nn, m = S\nseen = n, m, S", "m", (2, 7, (2, 3))),
    "axis": ("S = (2, 3)\nseen = S", "S[1]", (2, 7)),
    "local": ("def f():\n    n = 5\n    return n\nseen = f()", "n", 7),
    "default": ("def f(a, n=5, *, m=6):\n    return n, m\nseen = f(0)", "n", (7, 6)),
    "argument": ("def f(m, n):\n    return m, n\nseen = f(1, 2), f(3, n=4), f(*(5, 6))", "n", ((1, 7), (3, 7), (5, 7))),
    "loop": ("S = [(1, 2), (3, 4)]\nseen = []\nfor m, n in S:\n    seen += [m, n]", "n", [1, 7, 3, 7]),
    "derived stays": ("def f(x):\n    n = len(x) + 1\n    return n\nn = 4\nseen = f([0] * n)", "n", 8),
    "computed": ("n = int('12')\nseen = n", "n", 7),
    "over lines": ("n = (\n    1 +\n    2\n)\nimport sys\nseen = n, sys._getframe().f_lineno", "n", (7, 6)),
    "option": (
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--row-count', default=3)\n"
        "seen = p.parse_args([]).row_count",
        "row_count",
        7,
    ),
    "parametrised": (
        "import pytest\n@pytest.mark.parametrize('m, n', [(1, 2), pytest.param(3, 4)])\ndef test(m, n): pass\n"
        "seen = [tuple(getattr(case, 'values', case)) for case in test.pytestmark[0].args[1]]",
        "n",
        [(1, 7), (3, 7)],
    ),
}


@pytest.mark.parametrize(("source", "name", "expected"), REWRITES.values(), ids=REWRITES)
def test_a_name_gets_the_value(tmp_path, source, name, expected):
    (file := tmp_path / "test.py").write_text(source)
    scope = {}
    exec(rewrite.overridden([str(file)], {name: 7})[str(file)], scope)
    assert scope["seen"] == expected
    assert file.read_text() == source


def test_values_are_python_expressions():
    assert rewrite.parse("shape=(2, 3),(4,5)") == ("shape", ["(2, 3)", "(4, 5)"])
    assert rewrite.parse("S[0]") == ("S[0]", [])


@pytest.mark.parametrize("option", ["", "3", "n=", "n=1,,", "n=1] + [2", "a b=1"])
def test_a_malformed_option_is_refused(option):
    with pytest.raises(_core.InputError, match="--vary"):
        rewrite.parse(option)


def test_sizes_are_the_numbers_that_reach_a_launched_shape(tmp_path):
    (file := tmp_path / "test.py").write_text(
        "TILE, SEED, UNUSED = 16, 8, 5\nSHAPE = (3, 64)\n"
        "def test(tiles=4):\n    seed(SEED)\n    n = tiles * TILE\n    launch(randn(n), zeros(SHAPE))\n    ones(UNUSED)"
    )
    launch = Launch("k", 1, [("fp32", [64]), ("fp32", [3, 64])], 0, 0)
    found = sizes.likely_sizes(Facts(sources=[str(file)], launches=[launch]))
    assert found == [("SHAPE[1]", 64), ("SHAPE[0]", 3), ("TILE", 16), ("tiles", 4)]


def test_a_parameter_has_the_value_of_the_failing_case(tmp_path):
    (file := tmp_path / "test.py").write_text(
        "SHAPES = [(2, 32), (4, 50), (8, 64)]\n@parametrize('rows,cols', SHAPES)\n"
        "def test(rows, cols): randn(rows, cols)"
    )
    launch = Launch("k", 1, [("fp32", [4, 50])], 0, 0)
    case = Case("test.py::test#1", [("rows", "4"), ("cols", "50")], True, [launch])
    assert sizes.likely_sizes(Facts(sources=[str(file)]), case) == [("cols", 50), ("rows", 4)]


@pytest.mark.parametrize(("original", "last_good"), [(4096, 256), (4096, 384), (1 << 20, 2048), (8, 1), (27, 13)])
def test_the_search_finds_where_failure_begins(original, last_good):
    tried = shrinking.search(original, lambda n: Likeness.SAME if n > last_good else Likeness.PASSES, 10)
    assert (tried[last_good], tried[last_good + 1]) == (Likeness.PASSES, Likeness.SAME)
    assert len(tried) <= 10 and max(tried) < original


def test_the_search_ends_at_a_trial_that_hangs():
    assert list(shrinking.search(4096, lambda n: None, 10).values()) == [Likeness.DIFFERENT]


@pytest.mark.parametrize(("encoding", "first"), [("utf-8-sig", ""), ("gbk", "# coding: gbk 中文\n")])
def test_a_rewritten_test_keeps_its_encoding(tmp_path, encoding, first):
    def saved(m, n):
        return f"{first}word, m, n = '通过', {m}, {n}  # 长度\n".replace("\n", "\r\n").encode(encoding)

    (file := tmp_path / "test.py").write_bytes(saved(1, 2))
    edited = rewrite.overridden([str(file)], {"m": 7, "n": 8})[str(file)]
    assert edited.encode(errors="surrogateescape") == saved(7, 8)
