"""Slices, group barriers, pools of the kernel's own, intrinsics, and the vendor's finer headers."""

import struct

import numpy as np
import pytest
from marked_sources import COMPILERS
from ub_image import compiled, f16, f32, i32

from tileprobe import ascendc


@pytest.fixture(params=COMPILERS)
def module(request):
    return compiled("helpers", request.param)


def test_slices_are_gathered(module, rng):
    x, y = rng.random((3, 5, 40), f32), np.zeros((2, 2, 16), f32)
    module.sliced[1](x, y)
    np.testing.assert_array_equal(y, x[::2, 1::3][..., np.r_[3:11, 16:24]])


def test_one_group_waits_for_another_any_number_of_times(module, rng):
    x = rng.random((20, 2, 64), f32)
    y = np.zeros_like(x)
    module.handed_over[4](x, y, np.zeros_like(x), np.zeros(1024, np.uint8), 20)
    np.testing.assert_array_equal(y, x[:, ::-1])


def test_a_pool_of_the_kernels_own_holds_what_is_dequantised(module, rng):
    x, y = rng.integers(-9999, 9999, 64, i32), np.zeros(64, f16)
    module.dequantised[1](x, y)
    np.testing.assert_array_equal(y, (x / 4).astype(f16))


def test_intrinsics_take_their_mask_from_the_register(module, rng):
    x, y = rng.standard_normal((8, 50), f32), np.zeros(8, f32)
    module.by_intrinsics[1](x, y, 8)
    np.testing.assert_array_equal(y, (np.floor(3 * x) - x).max(1))


def test_tiling_data_is_copied_in_parts(module):
    y = np.zeros(1, f32)
    module.copied_tiling[1](y, struct.pack("3I", 1, 2, 3))
    assert y[0] == 123


def test_a_tile_is_spilled_on_the_kind_of_core_that_is_asked_for(module, capfd):
    x, y, area = np.arange(64, dtype=f32), np.zeros(64, f32), np.zeros((2, 64), f32)
    module.spilled[1](x, y, area)
    np.testing.assert_array_equal([y, area[1]], [3 * x, x])
    out, err = capfd.readouterr()
    assert out.endswith("position=UB, dump_size=2\n[0.000000, 1.000000]\n") and err == ""


def test_a_kernel_may_have_the_name_of_an_intrinsic(module):
    y = np.zeros(1, f32)
    module.vadd[1](y)
    assert y[0] == 7


@pytest.mark.parametrize(("header", "kind"), [("lib/hccl/hccl.h", "unsupported"), ("kernel_mine.h", "compile-error")])
def test_no_other_header_is_supplied(tmp_path, header, kind):
    (tmp_path / "kernel.cpp").write_text(f'#include "kernel_tensor.h"\n#include "{header}"\n')
    with pytest.raises(ascendc.CompileError) as raised:
        ascendc.compile(tmp_path / "kernel.cpp")
    ((found, message, _, line),) = raised.value.obstacles
    assert (found, line) == (kind, 2) and header in message


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("AscendC::Frobnicate(x);", "AscendC::Frobnicate (or it is misspelt)"),
        ("GET_TILING_DATA_TWICE(x);", "GET_TILING_DATA_TWICE (or it is misspelt)"),
        ("AscendC::FixpipeParamsC310<> params;", "AscendC::FixpipeParamsC310: it is for the Ascend 950"),
        ("AscendC::Gemm(x);", "AscendC::Gemm: it is for older Atlas chips"),
    ],
)
def test_an_unknown_name_is_one_obstacle_at_its_line(tmp_path, statement, words):
    (tmp_path / "kernel.cpp").write_text(f'#include "kernel_operator.h"\nvoid f(GM_ADDR x) {{\n{statement}\n}}\n')
    with pytest.raises(ascendc.CompileError) as raised:
        ascendc.compile(tmp_path / "kernel.cpp")
    ((kind, message, _, line),) = raised.value.obstacles
    assert (kind, line) == ("unsupported", 3) and words in message
