"""Runs a table of expressions unrecorded, in fp64 and recorded, and prints what is wrong with each as JSON.

The hooks cannot be taken out again, so this is a process of its own.
"""

import importlib
import json
import sys
import traceback
import warnings
import zlib

import numpy as np
from numpy.random import PCG64, Generator  # Before the hooks, so that the draws are not on the tape.

from tileprobe import _core
from tileprobe.runner import taping


def run(library, expression, dtype, wide=False):
    """`x` and `y` are m by n, `w` is n by k, `v` has n elements and `t` four axes. `i` holds k rows' numbers."""
    rng = Generator(PCG64(zlib.crc32(f"{expression} {dtype}".encode())))
    m, n, k = (int(size) for size in rng.integers(4, 9, 3))

    def r(*shape):
        order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
        step = int(rng.integers(1, 3))
        drawn = rng.standard_normal([*(shape[axis] for axis in order[:-1]), shape[order[-1]] * step])
        return library.make(drawn, dtype, wide, step, np.argsort(order).tolist())

    names = {"m": m, "n": n, "k": k, "r": r, "x": r(m, n), "y": r(m, n), "w": r(n, k), "v": r(n), "t": r(2, 4, m, n)}
    names |= {"i": library.integers(rng.integers(0, m, k)), "j": library.integers(rng.integers(0, n, (m, 3)))}
    scope = vars(library) | names
    *statements, last = expression.split("; ")
    exec(compile("\n".join([*statements, f"result = {last}"]), "case.py", "exec"), scope)
    result = scope["result"]
    return list(result) if isinstance(result, tuple | list) else [result]


def check(library, expression, dtype, plain, wide):
    taping.install()
    results = run(library, expression, dtype)
    text = _core.tape_text()
    assert " opaque " not in text, text
    assert " lost " not in text, text
    for result, bits, exact in zip(results, plain, wide, strict=True):
        assert library.bits(result) == bits, "recording changed the result"
        events = _core.tape.event_count()
        again = np.array(_core.tape.evaluate(getattr(result, "term", result)))
        assert _core.tape.event_count() == events, f"the result is not on the tape\n{text}"
        np.testing.assert_allclose(again, exact, rtol=1e-10, atol=1e-12, err_msg=text)
        if "sum" not in text and " dot " not in text and dtype == "float16":  # The order of a sum is the library's.
            narrow = _core.tape.evaluate(getattr(result, "term", result), is_wide=False)
            np.testing.assert_allclose(narrow, library.numbers(result), rtol=2e-3, atol=1e-3, err_msg=text)


def main(name, only=""):
    warnings.simplefilter("ignore")
    library = importlib.import_module(name)
    cases = [(expression, dtype) for expression, dtype in library.CASES if only in expression]
    plain = [[library.bits(result) for result in run(library, *case)] for case in cases]
    wide = [[library.numbers(result) for result in run(library, *case, wide=True)] for case in cases]
    faults = {}
    for case, bits, exact in zip(cases, plain, wide, strict=True):
        try:
            check(library, *case, bits, exact)
        except Exception:
            faults[" in ".join(case)] = traceback.format_exc()
    print(json.dumps({"cases": len(cases), "faults": faults}))


if __name__ == "__main__":
    main(*sys.argv[1:])
