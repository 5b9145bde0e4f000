"""Launching kernels from Python."""

import ctypes
import struct

import ml_dtypes
import numpy as np
import pytest
from marked_sources import COMPILERS, copy_to_awkward_folder, line_of

from tileprobe import _core, ascendc


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_to_awkward_folder("parameters.asc", tmp_path_factory)


@pytest.fixture(scope="module", params=COMPILERS)
def module(request, source):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEPROBE_CXX", request.param)
        return ascendc.compile(source)


def test_numbers_arrive_as_their_parameters_types(module):
    out = np.zeros(7)
    module.numbers[1](out, -128, np.uint32(2**32 - 1), -(2**53), 0.1, ctypes.c_double(0.1), True, 1)
    assert out.tolist() == [-128, 2**32 - 1, -(2**53), float(np.float32(0.1)), 0.1, 1, 1]


def test_16_bit_floats_round_as_numpy_does(module):
    out = np.zeros(2, np.uint16)
    module.narrow[1](out, 0.3, ml_dtypes.bfloat16(0.3))
    assert out.tolist() == [np.float16(0.3).view(np.uint16), np.array(0.3, ml_dtypes.bfloat16).view(np.uint16)]


class Tiling(ctypes.Structure):
    _fields_ = (("count", ctypes.c_uint32), ("scale", ctypes.c_float))


RECORDS = np.array([(6, 0.5)], [("count", "u4"), ("scale", "f4")])


@pytest.mark.parametrize("tiling", [struct.pack("If", 6, 0.5), Tiling(6, 0.5), RECORDS, RECORDS[0]], ids=type)
def test_tiling_data_goes_by_value_and_by_pointer(module, tiling):
    for kernel in (module.by_value, module.by_pointer):
        out = np.zeros(1, np.float32)
        kernel[1](out, tiling)
        assert out[0] == 3


def test_none_is_a_null_pointer(module):
    out = np.zeros(1, np.float32)
    module.by_pointer[1](out, None)
    assert out[0] == -1


def test_a_strided_array_is_its_raw_memory(module):
    y = np.zeros(6, np.float32)
    module.index[1](np.arange(6, dtype=np.float32).reshape(2, 3).T, y, 6, 0)
    assert y.tolist() == [0, 1, 2, 3, 4, 5]


def test_a_kernel_is_found_with_or_without_its_namespace(module):
    assert module.copy.name == "outer::inner::copy"
    assert getattr(module, "other::twin").name == "other::twin"
    assert "numbers" in dir(module)
    assert not hasattr(module, "absent")


GOOD = {"out": np.zeros(7), "tiny": 0, "count": 0, "wide": 0, "scale": 0, "exact": 0, "flag": False, "mode": 0}


@pytest.mark.parametrize(
    ("parameter", "value", "words"),
    [
        ("count", 2.0, r"an integer \(uint32\), not the float 2"),
        ("count", -1, "from 0 to 4294967295"),
        ("count", 2**32, "from 0 to 4294967295"),
        ("tiny", 128, "from -128 to 127"),
        ("wide", 2**200, "not an integer this large"),
        ("flag", 2, "from 0 to 1"),
        ("scale", 1e39, "magnitude"),
        ("scale", "1", "of type str"),
        ("scale", np.zeros(1), "not an array"),
        ("count", None, "not None"),
        ("out", 0, "takes an array"),
        ("out", [0.0] * 7, "of type list"),
        ("out", np.zeros(7)[::-1], "negative stride"),
        ("out", np.zeros(7, ">f8"), "byte order"),
    ],
)
def test_a_wrong_argument_is_named(module, parameter, value, words):
    with pytest.raises(_core.InputError, match=f"`{parameter}` of numbers .*{words}"):
        module.numbers[1](*(GOOD | {parameter: value}).values())


@pytest.mark.parametrize(
    ("launch", "words"),
    [
        (lambda m: m.copy[1](), r"copy\(x, y, count, argument 4\) takes 4 arguments, not 0"),
        (lambda m: m.by_value[1](np.zeros(1), b"short"), "`tiling` of by_value takes a struct of 8 bytes, not 5"),
        (lambda m: m.absent, "parameters.asc has no kernel absent: it has numbers, "),
        (lambda m: m.twin, "several kernels"),
        (lambda m: m.generic, "is a template"),
        (lambda m: m.trap(), r"trap\[blocks\]"),
        (lambda m: m.trap[0](), "from 1 to 65535"),
        (lambda m: m.trap[2**70](), "from 1 to 65535"),
        (lambda m: m.trap[2.0](), "must be an integer"),
    ],
)
def test_a_wrong_launch_is_explained(module, launch, words):
    with pytest.raises(_core.InputError, match=words):
        launch(module)


@pytest.mark.parametrize("kernel", ["overrun", "overfill"])
def test_a_fault_is_a_warning_with_its_line(module, source, capfd, kernel):
    counts = []
    _core.on_launch(counts.append)
    try:
        getattr(module, kernel)[1](np.zeros(8, np.float32), 8)
    finally:
        _core.on_launch(None)
    assert f"warning: {source}:{line_of(source, kernel)}: " in capfd.readouterr().err
    assert counts == [1]


def test_a_crash_raises(module, source, capfd):
    with pytest.raises(ascendc.KernelError, match="trap did not complete"):
        module.trap[1]()
    assert f"{source}:{line_of(source, 'trap')}: " in capfd.readouterr().err
