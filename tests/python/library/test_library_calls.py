"""The high-level API gives NumPy's results, and on the tape in fp64 it gives them to the last digits."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from library_cases import CASES, SOURCE
from library_harness import is_float

from tileprobe import _core, ascendc


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "calls.asc"
    path.write_text(SOURCE)
    return path


@pytest.fixture(scope="module")
def module(source):
    return ascendc.compile(source)


@pytest.fixture
def recording():
    _core.start_recording()
    yield
    _core.stop_recording()


def assert_close(found, expected, share):
    expected = np.ravel(expected).astype(np.float64)
    size = abs(expected[np.isfinite(expected)]).max()
    np.testing.assert_allclose(np.asarray(found, np.float64), expected, rtol=0, atol=share * size)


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
        rounding = case.error * float(ml_dtypes.finfo(found.dtype).eps) if is_float(found.dtype) else 0
        assert_close(found, expected, rounding)
        assert_close(_core.tape.evaluate(found), expected, case.wide_error)
        assert_close(_core.tape.evaluate(found, False), found, rounding)


def test_garbage_is_followed_through_every_call_and_found_at_its_line(cli, source):
    script = Path(__file__).with_name("library_garbage.py")
    findings = cli("debug", script, "--", source, env={"TILEPROBE_NO_TRIAL_EDITS": 1}).report["findings"]
    assert {(each["cause"], each["confirmed"]) for each in findings} == {("uninitialized", True)}
    lines = {each["location"]["line"] for each in findings if Path(each["location"]["file"]).name == source.name}
    missed = [case.name for case in CASES if case.maps_x() and lines.isdisjoint(case.lines_in(SOURCE))]
    assert missed == []
