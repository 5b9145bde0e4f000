"""The high-level API gives NumPy's results, and on the tape in fp64 it gives them to the last digits."""

import re

import ml_dtypes
import numpy as np
import pytest
from library_cases import CASES
from library_harness import PRELUDE, is_float

from tileprobe import _core, ascendc


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    source = tmp_path_factory.mktemp("library") / "calls.asc"
    source.write_text(PRELUDE + "".join(case.source() for case in CASES))
    return ascendc.compile(source)


@pytest.fixture
def recording():
    _core.start_recording()
    yield
    _core.stop_recording()


def assert_close(found, expected, share):
    expected = np.ravel(expected).astype(np.float64)
    size = abs(expected[np.isfinite(expected)]).max()
    np.testing.assert_allclose(found.astype(np.float64), expected, rtol=0, atol=share * size)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
@pytest.mark.usefixtures("recording")
def test_call(module, capfd, case):
    tensors = case.tensors()
    getattr(module, case.name)[1](*tensors.values())
    assert capfd.readouterr().err == ""
    for name, given in case.inputs.items():
        assert name in case.outputs or tensors[name].tobytes() == given.tobytes(), f"{name} was changed"
    assert not re.findall("lost|garbage", _core.tape_text())
    for name, expected in case.expected().items():
        found = tensors[name]
        assert_close(found, expected, case.error * float(ml_dtypes.finfo(found.dtype).eps) if is_float(found.dtype) else 0)
        assert_close(_core.tape.evaluate(found), expected, case.wide_error)
        np.testing.assert_array_equal(_core.tape.evaluate(found, False), found.astype(np.float64))
