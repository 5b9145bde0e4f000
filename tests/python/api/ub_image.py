"""An image of UB for the kernels of `kernels/image.h`, and the documented address of each lane."""

import functools
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from tileprobe import ascendc

KERNELS = Path(__file__).with_name("kernels")
IMAGE_BYTES = 128 * 1024
AREA = IMAGE_BYTES // 4  # Each operand has one.

f16, f32, bf16, i4 = map(np.dtype, (np.float16, np.float32, ml_dtypes.bfloat16, ml_dtypes.int4))
i8, u8, i16, u16, i32, u32, i64 = map(np.dtype, ("i1", "u1", "i2", "u2", "i4", "u4", "i8"))
TYPES = [f16, f32, bf16, i8, u8, i16, u16, i32, u32, i64, i4]
FLOATS = [f16, f32]
NUMBERS = [f16, f32, i16, i32]
MOVABLE = [f16, f32, bf16, i16, u16, i32, u32]

COUNT, FIRST_LANES, LANE_BITS, MASK_REGISTER, COUNTER = FORMS = range(5)
MASKED_FORMS = [FIRST_LANES, LANE_BITS, MASK_REGISTER]

ARGUMENTS = np.dtype(
    [(name, "i8") for name in ("type", "source_type", "form", "count", "repeats", "mode")]
    + [("mask", "u8", 2), ("at", "i8", 4), ("block", "i8", 3), ("repeat", "i8", 3)]
    + [("saturates", "i8"), ("wraps", "i8"), ("scalar", "f8")]
)


@functools.cache
def compiled(name, compiler="g++"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEPROBE_CXX", compiler)
        return ascendc.compile(KERNELS / f"{name}.asc")


def is_float(dtype):
    return dtype in (f16, f32, bf16)


def draw(rng, dtype, count):
    if is_float(dtype):
        return rng.normal(0, 3, count).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)


class Call:
    """One call with random operands, lanes and strides. Operand 0 is the destination, and 3 holds bits.

    A test writes what it expects into `expected`, and `check` compares all of UB, so a stray write shows too.
    """

    def __init__(self, rng, dtype, form=COUNT, source=None, **fields):
        source = dtype if source is None else source
        self.dtypes = [dtype, source, source, u8]
        self.image = np.concatenate([draw(rng, each, AREA // each.itemsize).view(u8) for each in self.dtypes])
        self.expected = self.image.copy()
        self.per_repeat = 256 // max(dtype.itemsize, source.itemsize)

        block = [rng.integers(1, 4), *rng.integers(0, 4, 2)]
        bits = rng.random(128) < 0.6
        bits[self.per_repeat :] = False
        self.fields = {
            "type": TYPES.index(dtype),
            "source_type": TYPES.index(source),
            "form": form,
            "count": rng.integers(1, self.per_repeat * (1 if form == FIRST_LANES else 9), endpoint=True),
            "repeats": rng.integers(2, 10),
            "mask": np.packbits(bits, bitorder="little").view("u8"),
            "at": np.arange(4) * AREA + 32 * rng.integers(0, 8, 4),
            "block": block,
            "repeat": [8 * block[0] + rng.integers(0, 3), *rng.integers(0, 20, 2)],
        } | fields

    def __getattr__(self, name):
        return self.fields[name]

    def lanes(self):
        """The numbers of the selected lanes: lane e of repeat r is r * per_repeat + e."""
        if self.form in (COUNT, COUNTER):
            return np.arange(self.count)
        bits = np.unpackbits(np.array(self.mask, "u8").view(u8), bitorder="little")
        chosen = np.arange(self.count) if self.form == FIRST_LANES else np.flatnonzero(bits[: self.per_repeat])
        return (np.arange(self.repeats)[:, None] * self.per_repeat + chosen).ravel()

    def places(self, operand, lanes=None):
        """Where these lanes lie, in elements from the operand's start."""
        lanes = self.lanes() if lanes is None else lanes
        if self.form == COUNT:
            return lanes
        per_block = 32 // self.dtypes[operand].itemsize
        repeat, lane = np.divmod(lanes, self.per_repeat)
        return per_block * (repeat * self.repeat[operand] + lane // per_block * self.block[operand]) + lane % per_block

    def view(self, operand, dtype=None):
        """The operand's elements in `expected`."""
        return self.expected[self.at[operand] : (operand + 1) * AREA].view(dtype or self.dtypes[operand])

    def read(self, operand, lanes=None):
        return self.view(operand)[self.places(operand, lanes)]

    def give(self, operand, values):
        """Replaces the first elements of an input."""
        data = np.ascontiguousarray(values).view(u8).ravel()
        for image in (self.image, self.expected):
            image[self.at[operand] :][: data.size] = data

    def launch(self, module, name, gm=None):
        """The image afterwards."""
        arguments = np.zeros(1, ARGUMENTS)
        for field, value in self.fields.items():
            arguments[field] = value
        image = self.image.copy()
        getattr(module, f"test_{name}")[1](image, arguments, gm)
        return image

    def check(self, module, name, gm=None, scratch=None):
        image = self.launch(module, name, gm)
        if scratch is not None:
            self.view(scratch, u8)[:] = image[self.at[scratch] : (scratch + 1) * AREA]
        np.testing.assert_array_equal(image, self.expected, err_msg=f"{name} {self.dtypes[:2]} {self.fields}")
