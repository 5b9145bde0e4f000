"""What the hooks tell the diagnosis. Each script runs in a process of its own, with a recorder that prints."""

import json
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """\
import json, sys
from tileprobe.runner.hooks import comparisons
class Recorder:
    launched = True
    mismatch_listeners = ()
    def observe(self, actual, golden, tolerance, passed, where):
        shapes = [list(actual.shape), list(golden.shape)]
        print(json.dumps(dict(line=where[1], tolerance=tolerance, passed=passed, shapes=shapes, same=actual is x)))
    def failed(self, reason, where):
        print(json.dumps(dict(line=where[1], reason=reason)))
    def explain(self, where):
        pass
def fails(check):
    try:
        check()
    except (AssertionError, ValueError):
        return
    sys.exit("it passed")
comparisons.install(Recorder())
"""


def watch(folder, setup, cases):
    """Runs one case to a line, and checks what was told about each."""
    head = PRELUDE + textwrap.dedent(setup)
    (folder / "cases.py").write_text(head + "".join(f"{line}\n" for line, _ in cases))
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", "import cases"], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    told = [json.loads(line) for line in done.stdout.splitlines()]
    for number, (line, expected) in enumerate(cases, head.count("\n") + 1):
        seen = [entry for entry in told if entry["line"] == number]
        assert len(seen) == len(expected), line
        for entry, wanted in zip(seen, expected, strict=True):
            assert {key: entry[key] for key in wanted} == wanted, line
    assert len(told) == sum(len(expected) for _, expected in cases)


def seen(rtol, atol, equal_nan, passed, **more):
    return {"tolerance": [rtol, pytest.approx(atol), equal_nan], "passed": passed, **more}


def test_numpy_comparisons(tmp_path):
    setup = """
        import pickle, unittest
        import numpy as np, pytest
        from numpy.testing import assert_allclose
        x = np.arange(6.0).reshape(2, 3)
        case = unittest.TestCase()
        def same(a, b):
            return np.array_equal(a, b)
    """
    unequal = {"reason": "the test compares arrays of unequal shapes, [2, 3] and [6]"}
    cases = [
        ("assert_allclose(x, x)", [seen(1e-7, 0, True, True, same=True)]),
        ("fails(lambda: assert_allclose(x, desired=x + 1, atol=0.5))", [seen(1e-7, 0.5, True, False)]),
        ("np.testing.assert_array_equal(x * 0, 0)", [seen(0, 0, True, True, shapes=[[2, 3], [2, 3]])]),
        ("np.testing.assert_array_almost_equal(x, x)", [seen(0, 1.5e-6, True, True)]),
        ("np.testing.assert_almost_equal(x, x, 2)", [seen(0, 1.5e-2, True, True)]),
        ("np.testing.assert_equal({'a': x, 'b': [x, 1]}, {'b': [x, 1], 'a': x})", [seen(0, 0, True, True)] * 2),
        ("assert np.allclose(x, x[0]) is False", []),
        ("ok = np.allclose(x, x[0], 0.1)", [seen(0.1, 1e-8, False, False, shapes=[[2, 3], [2, 3]])]),
        ("assert np.array_equal(x, x.tolist(), equal_nan=True)", [seen(0, 0, True, True)]),
        ("assert not np.any(~np.isclose(x, x))", [seen(1e-5, 1e-8, False, None)]),
        ("fails(lambda: assert_allclose(x, x.ravel()))", [unequal]),
        ("fails(lambda: np.allclose(x, x.ravel()))", [unequal]),
        ("assert all(np.isclose(a, a) for a in x.ravel())", []),
        ("assert np.allclose(x, x, atol=x)", []),
        ("assert not np.allclose(x, x + 1)", []),
        ("assert not np.isclose(x, x + 1).any()", []),
        ("assert not same(x, x + 1)", []),
        ("case.assertFalse(np.allclose(x, x + 1))", []),
        ("if np.allclose(x, x + 1): raise ValueError('unchanged')", []),
        ("if not np.allclose(x, x): raise ValueError('wrong')", [seen(1e-5, 1e-8, False, True)]),
        ("with pytest.raises(AssertionError): assert_allclose(x, x + 1)", []),
        ("np.array_equiv(x, x + 1), np.polynomial.Polynomial([1]) == np.polynomial.Polynomial([2])", []),
        ("assert pickle.loads(pickle.dumps(np.allclose)) is np.allclose and np.isclose.__name__ == 'isclose'", []),
        ("assert 'torch' not in sys.modules", []),
    ]
    watch(tmp_path, setup, cases)


def test_torch_comparisons(tmp_path):
    from torch import bfloat16, float16, float32, float64, int32
    from torch.testing._comparison import default_tolerances

    setup = """
        from tileprobe.base import poison
        from tileprobe import _core
        poison.install()
        poisoned = []
        _core.poison = lambda *memory: poisoned.append(memory)
        import torch
        from torch.testing import assert_close
        x = torch.arange(6.0).reshape(2, 3)
        def scripted(a):
            return torch.allclose(a, torch.empty_like(a).copy_(a))
    """
    cases = [
        *(
            (f"assert_close(x.to({kind}), x.to({kind}))", [seen(*default_tolerances(kind), False, True)])
            for kind in (bfloat16, float16, float32, float64, int32)
        ),
        ("assert_close(x, x.half(), check_dtype=False)", [seen(*default_tolerances(float16), False, True, same=True)]),
        ("fails(lambda: assert_close(x, x + 1, rtol=0, atol=0.5))", [seen(0, 0.5, False, False)]),
        ("fails(lambda: assert_close((x, {1: x}), (x, {1: -x}), rtol=0, atol=0))", [seen(0, 0, False, None)] * 2),
        (
            "fails(lambda: assert_close(x, x.T))",
            [{"reason": "the test compares arrays of unequal shapes, [2, 3] and [3, 2]"}],
        ),
        ("torch.testing.assert_allclose(x, x)", [seen(1e-4, 1e-5, True, True)]),
        ("assert torch.allclose(x, other=x, rtol=0.1)", [seen(0.1, 1e-8, False, True)]),
        ("ok = x.allclose(x[0])", [seen(1e-5, 1e-8, False, False, shapes=[[2, 3], [2, 3]])]),
        ("assert x.equal(x) and torch.equal(x, x)", [seen(0, 0, False, True)] * 2),
        ("assert x.isclose(x).all() and torch.isclose(x, x).all()", [seen(1e-5, 1e-8, False, None)] * 2),
        ("assert not torch.equal(x, -x)", []),
        ("assert torch.jit.script(scripted)(x)", []),
        ("with torch.device('meta'): assert torch.empty(3).is_meta", []),
        ("made = torch.empty(99), torch.empty_like(x), torch.empty_strided([9], [2]), x.new_empty(99)", []),
        ("assert poisoned == [(t.data_ptr(), size) for t, size in zip(made, (396, 24, 68, 396))]", []),
    ]
    watch(tmp_path, setup, cases)
