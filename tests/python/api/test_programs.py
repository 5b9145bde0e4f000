"""Whole kernels, under both compilers: buffers, several cores, printing and scalar code."""

import struct

import numpy as np
import pytest
from marked_sources import COMPILERS
from ub_image import bf16, compiled, draw, f16, f32, i32, u16

from tileprobe import ascendc

TILE = 64
CORES = 4


@pytest.fixture(params=COMPILERS)
def module(request):
    return compiled("programs", request.param)


@pytest.mark.parametrize(
    "name", ["double_buffered", "pools_that_share", "depth_zero", "bound_queue", "static_tensors", "scalar_code"]
)
def test_every_way_to_hold_a_tile(module, rng, name):
    x = draw(rng, f32, CORES * 5 * TILE)
    y = np.zeros_like(x)
    getattr(module, name)[CORES](x, y, struct.pack("If", 5, 1.5))
    np.testing.assert_array_equal(y, x * 1.5)


@pytest.mark.parametrize("how", range(4), ids=["SyncAll", "software SyncAll", "CrossCoreSetFlag", "IBSet"])
def test_cores_wait_for_each_other(module, rng, how):
    x = draw(rng, f32, CORES * TILE)
    y = np.zeros_like(x)
    module.rotate_tiles[CORES](x, y, np.zeros_like(x), np.zeros(1024, i32), how)
    np.testing.assert_array_equal(y, np.roll(x, -TILE))


def test_cores_add_into_one_place(module, rng):
    x = rng.integers(-99, 99, (CORES, TILE)).astype(f32)
    y = np.zeros(TILE, f32)
    module.sum_over_cores[CORES](x, y)
    np.testing.assert_array_equal(y, 1 + x.sum(axis=0))


def test_cores_take_turns(module):
    digits = np.zeros(1, i32)
    module.take_turns[CORES](digits, np.zeros(8 * CORES, i32))
    assert digits[0] == 1234


def test_queues_event_ids_and_registers_tell_their_state(module):
    out = np.zeros(9, np.int64)
    module.ask_state[1](out)
    assert out.tolist() == [32, 64, False, 1, False, 0, 1, True, False]


def test_printing(module, capfd):
    module.print_all[1](np.array([0.5, -1, 2.25, 4, 0, 0, 0, 0], f32))
    printed = capfd.readouterr()
    assert printed.err == ""
    assert printed.out.replace("[AIV Block 0] ", "").splitlines() == [
        "-3 -4 5 ff text 1099511627776%",
        "0.500000 -3.000000 2.25",
        "DumpTensor: desc=7, addr=0x200, data_type=float32, position=UB, dump_size=3",
        "[0.500000, -1.000000, 2.250000]",
        "DumpTensor: desc=8, addr=0x0, data_type=float32, position=GM, dump_size=4",
        "[[0.500000,-1.000000],",
        "[2.250000,4.000000]]",
    ]


@pytest.mark.parametrize(("name", "dtype"), [("convert_half", f16), ("convert_bfloat16", bf16)])
def test_scalars_of_16_bits_convert_as_numpy_does(module, name, dtype):
    codes = np.arange(65536, dtype=u16).view(dtype)
    exact = codes.astype(f32)
    ties = exact[:-1] + (exact[1:] - exact[:-1]) / 2
    values = np.concatenate(
        [exact, ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties), f32.type([65520, 3.4e38])]
    )
    widened, narrowed = np.zeros_like(exact), np.zeros(values.size, dtype)
    getattr(module, name)[1](codes, widened, values, narrowed, values.size)
    for actual, expected in ((widened, exact), (narrowed.astype(f32), values.astype(dtype).astype(f32))):
        np.testing.assert_array_equal(actual, expected)
        np.testing.assert_array_equal(np.signbit(actual[expected == 0]), np.signbit(expected[expected == 0]))


def test_scalar_helpers(module):
    out = np.zeros(16)
    module.scalar_helpers[1](out)
    assert out.tolist() == [1, 2, 2.5, 3, 4, 1.5, -3, 3, 2050, 256, 4, 4, 56, 59, 64, 2]


def test_a_macro_that_needs_the_vendors_build_is_unsupported(tmp_path):
    line, named = "GET_TILING_DATA(tiling, data);", "GET_TILING_DATA"
    source = tmp_path / "kernel.asc"
    source.write_text(f'#include "kernel_operator.h"\n__global__ __vector__ void kernel(GM_ADDR data) {{\n{line}\n}}\n')
    with pytest.raises(ascendc.CompileError) as error:
        ascendc.compile(source)
    kind, message, _, number = error.value.obstacles[0]
    assert (kind, number) == ("unsupported", 3)
    assert named in message
