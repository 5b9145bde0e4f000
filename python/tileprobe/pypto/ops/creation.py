"""Tensors from nothing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from tileprobe.pypto.capture.emit import emit, operator
from tileprobe.pypto.enums import DT_FP32, DT_INT32, DataType
from tileprobe.pypto.error import WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.ops.checks import (
    BAD_DTYPE,
    BAD_PARAMETER,
    BAD_RANK,
    FLOATS,
    MOST_ELEMENTS,
    Scalar,
    number_of,
)
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt, integers
from tileprobe.pypto.tensor import Tensor

__all__ = ["arange", "full", "ones", "zeros"]

UP_TO_32_BITS = f"{FLOATS} int32 int16 int8 uint32 uint16 uint8"
_SMALLEST_STEP = 1e-8
_INT32 = range(-(2**31), 2**31)


def static_shape(sizes: Sequence[SymInt]) -> list[int]:
    """The checked shape of a tensor that a vector operation is to make."""
    given = integers(sizes, "a shape")
    shape = [size for size in given if isinstance(size, int)]
    if len(shape) < len(given):
        raise rejected(WRONG_TYPE, "a shape must be made of constants; give run-time sizes as `valid_shape`")
    if not 1 <= len(shape) <= 4:
        raise rejected(BAD_RANK, f"the operation makes tensors of rank 1 to 4, got shape {shape}")
    if min(shape) < 0 or math.prod(shape) > MOST_ELEMENTS:
        raise rejected(BAD_PARAMETER, f"shape {shape} must have no negative size, and at most {MOST_ELEMENTS} elements")
    return shape


def valid_within(shape: list[int], valid_shape: Sequence[SymInt] | None) -> list[SymInt]:
    """The whole shape, unless a valid shape is given."""
    valid = integers(valid_shape or shape, "valid_shape")
    if len(valid) != len(shape):
        raise rejected(BAD_PARAMETER, f"valid_shape has {len(valid)} entries, but the shape {shape} has {len(shape)}")
    return valid


@operator
def full(
    size: Sequence[SymInt], fill_value: Scalar, dtype: DataType, *, valid_shape: Sequence[SymInt] | None = None
) -> Tensor:
    if not isinstance(dtype, DataType):
        raise rejected(WRONG_TYPE, f"expected a pypto.DataType, got {dtype!r}")
    value = fill_value if isinstance(fill_value, SymbolicScalar) else number_of(fill_value)
    if dtype.core.startswith("uint") and not isinstance(value, SymbolicScalar) and value < 0:
        raise rejected(WRONG_VALUE, f"a tensor of {dtype.core} cannot be filled with the negative value {value}")
    if dtype.core not in f"{UP_TO_32_BITS} bool".split():
        raise rejected(BAD_DTYPE, f"a tensor of {dtype.core} cannot be filled; fill one of another type, and cast it")
    shape = static_shape(size)
    if dtype.is_float and isinstance(value, int):
        value = float(value)
    return emit("full", dtype=dtype, shape=shape, value=value, valid=valid_within(shape, valid_shape))


def _filled(size: tuple[Any, ...], value: int, dtype: DataType | None) -> Tensor:
    is_one_list = len(size) == 1 and isinstance(size[0], list | tuple)
    return full(size[0] if is_one_list else size, value, dtype or DT_FP32)


@operator
def zeros(*size: int | Sequence[int], dtype: DataType | None = None) -> Tensor:
    return _filled(size, 0, dtype)


@operator
def ones(*size: int | Sequence[int], dtype: DataType | None = None) -> Tensor:
    return _filled(size, 1, dtype)


@operator
def arange(*bounds: int | float) -> Tensor:
    """`arange([start,] end[, step])`: fp32 if any of them is a float, and otherwise int32."""
    if not 1 <= len(bounds) <= 3:
        raise rejected(WRONG_VALUE, f"arange takes 1 to 3 numbers, got {len(bounds)}")
    numbers = [number_of(bound) for bound in bounds]
    start, end, step = ([0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1])[:3]
    is_whole = all(isinstance(number, int) for number in numbers)
    if is_whole and not all(number in _INT32 for number in numbers):
        raise rejected(BAD_DTYPE, f"arange takes integers that fit int32, got {numbers}")
    if abs(step) <= _SMALLEST_STEP:
        raise rejected(BAD_PARAMETER, "arange's step must not be 0")
    steps = (end - start) / step
    if not 0 < steps <= MOST_ELEMENTS:
        raise rejected(BAD_PARAMETER, f"1 to {MOST_ELEMENTS} steps of {step} do not lead from {start} to {end}")
    return emit("iota", dtype=DT_INT32 if is_whole else DT_FP32, count=math.ceil(steps), start=start, step=step)
