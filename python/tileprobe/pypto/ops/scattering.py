"""Writing elements where indices say."""

from __future__ import annotations

import math
from collections.abc import Iterable

from tileprobe.pypto.capture.emit import constant, emit, operator, write
from tileprobe.pypto.element import Element
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import DYNAMIC_OPERAND, WRONG_CALL, WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.ops.checks import (
    BAD_PARAMETER,
    FLOATS,
    INDICES,
    NUMBERS,
    as_operand,
    axis_of,
    number_of,
    require_cover,
    require_dtype,
    require_nd,
    require_operand,
    require_rank,
    require_same_dtype,
    require_same_rank,
    require_tensor,
)
from tileprobe.pypto.ops.conversion import from_fp32, to_fp32
from tileprobe.pypto.tensor import Tensor

__all__ = [
    "index_add",
    "index_add_",
    "index_add__ub",
    "index_add_ub",
    "index_put_",
    "one_hot",
    "scatter",
    "scatter_",
    "scatter_update",
]

_INTEGERS = "int8 uint8 int16 uint16 int32 uint32 int64 uint64"
_COMBINATIONS = {None: None, "add": "add", "multiply": "mul"}
_LARGEST_FP32 = (2 - 2**-23) * 2.0**127
_BAD_ALPHA = 0xFC2001


@operator
def scatter(
    input: Tensor, dim: int, index: Tensor, src: float | Element | Tensor, *, reduce: str | None = None
) -> Tensor:
    if require_tensor(index).dtype.core not in INDICES.split():
        raise rejected(WRONG_TYPE, f"scatter takes indices of int32 or int64, not {index.dtype.core}")
    if reduce not in _COMBINATIONS:
        raise rejected(WRONG_VALUE, f"scatter reduces by 'add' or 'multiply', not by {reduce!r}")
    require_operand(input, f"{NUMBERS} int8 uint8")
    require_nd(index)
    axis = axis_of(input, dim)
    require_cover(input, index, but_along=axis)
    if isinstance(src, Tensor):
        require_nd(src)
        require_same_dtype(input, src)
        require_cover(src, index)

    widens = reduce is not None and input.dtype.is_float
    base = to_fp32(input) if widens else input
    values = to_fp32(src) if widens and isinstance(src, Tensor) else as_operand(src, base, truncate=True)
    result = emit("scatter", base, values, index, axis=axis, combine=_COMBINATIONS[reduce])
    return from_fp32(result, input.dtype) if widens else result


@operator
def scatter_(
    input: Tensor, dim: int, index: Tensor, src: float | Element | Tensor, *, reduce: str | None = None
) -> Tensor:
    result = scatter(input, dim, index, src, reduce=reduce)
    input.move(result)
    return input


@operator(dynamic=True)
def scatter_update(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """Writes rows into a cache of [slots, d] or [blocks, block size, 1, d], in place. A negative slot is left out."""
    if dim != -2:
        raise rejected(WRONG_VALUE, f"scatter_update works along the axis -2, not {dim}")
    if require_tensor(input).dim not in (2, 4):
        raise rejected(WRONG_VALUE, f"scatter_update needs a cache of 2 or 4 axes, not {input.dim}")
    require_nd(input)
    _require_on_chip(index, src)
    require_same_rank(input, src)
    require_dtype(index, f"int16 {INDICES}")
    if index.dim != 2:
        raise rejected(BAD_PARAMETER, f"scatter_update needs indices of 2 axes, not {index.dim}")
    if src.dim == 2:
        width, valid = src.shape[1], [*index.valid_shape, src.valid_shape[1]]
        rows = emit("view", src, shape=[math.prod(index.shape), width], offsets=[0, 0])
        src = emit("reshape", rows, shape=[*index.shape, width], valid=valid)
    write("index_put", input, src, index, axis=0, skips_negative=True)
    return input


@operator(dynamic=True, tiled=False)
def index_put_(input: Tensor, indices: Iterable[Tensor], values: Tensor, accumulate: bool = False) -> None:
    """`input[indices] = values`, with a vector of indices for each leading axis."""
    indices = list(indices)
    for tensor in (input, values):
        require_operand(tensor, f"{FLOATS} {_INTEGERS}")
    require_same_dtype(input, values)
    _require_on_chip(values, *indices)
    for index in indices:
        require_dtype(index, _INTEGERS)
        require_rank(index, 1, 1)
    if not indices or any(index.shape[0] != values.shape[0] for index in indices):
        raise rejected(BAD_PARAMETER, f"index_put_ needs vectors of {values.shape[0]} indices, one for each value")
    _require_shape(values, [values.shape[0], *input.shape[len(indices) :]], fits=len(indices) <= input.dim)
    write("index_put", input, values, *indices, axis=0, combine="add" if accumulate else None)


@operator(dynamic=True)
def index_add_(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    require_dtype(input, f"{NUMBERS} int8")
    return _add_slices(input, dim, index, source, alpha, in_fp32=input.dtype.is_float)


@operator(dynamic=True)
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    require_nd(input)
    return index_add_(emit("clone", input), dim, index, source, alpha=alpha)


@operator
def index_add_ub(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    require_nd(input)
    require_dtype(input, NUMBERS)
    stays_fp16 = input.dtype.core == "fp16" and (require_tensor(index).dtype.core != "int64" or alpha != 1)
    return _add_slices(emit("clone", input), dim, index, source, alpha, in_fp32=input.dtype.is_float and not stays_fp16)


@operator
def index_add__ub(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    result = index_add_ub(input, dim, index, source, alpha=alpha)
    input.move(result)
    return input


@operator
def one_hot(input: Tensor, num_classes: int) -> Tensor:
    if not isinstance(num_classes, int):
        raise rejected(WRONG_TYPE, f"the number of classes must be an int, not a {type(num_classes).__name__}")
    if num_classes <= 0:
        raise rejected(WRONG_CALL, f"the number of classes must be given, and positive; it is {num_classes}")
    require_operand(input, f"int8 int16 {INDICES}")
    require_rank(input, 1, 3)
    shape, valid, dtype = input.shape, input.valid_shape, DataType.DT_INT64
    zeros = emit("full", dtype=dtype, shape=[*shape, num_classes], valid=[*valid, num_classes], value=0)
    require_rank(zeros)
    classes = emit("reshape", input, shape=[*shape, 1], valid=[*valid, 1])
    return emit("scatter", zeros, constant(1, dtype), classes, axis=len(shape))


def _add_slices(target: Tensor, dim: int, index: Tensor, source: Tensor, alpha: float, in_fp32: bool) -> Tensor:
    axis = axis_of(target, dim)
    require_nd(target)
    require_rank(target, 1, 5)
    _require_on_chip(index, source)
    require_rank(index, 1, 1)
    require_same_rank(target, source)
    _require_shape(source, [*target.shape[:axis], index.shape[0], *target.shape[axis + 1 :]])
    require_same_dtype(target, source)
    require_dtype(index, INDICES)
    if not _holds(target.dtype, number_of(alpha)):
        raise rejected(_BAD_ALPHA, f"alpha is {alpha}, which {target.dtype.core} cannot hold")

    terms = to_fp32(source) if in_fp32 else source
    if alpha != 1:
        terms = emit("mul", terms, as_operand(alpha, terms, truncate=True))
    write("index_put", target, terms, index, axis=axis, combine="add")
    return target


def _holds(dtype: DataType, number: float) -> bool:
    if dtype.is_float:
        return abs(number) <= (65504 if dtype.core == "fp16" else _LARGEST_FP32)
    return -(1 << dtype.bits - 1) <= number < 1 << dtype.bits - 1


def _require_on_chip(*tensors: Tensor) -> None:
    """Only the destination stays in global memory, where an axis may be dynamic."""
    for tensor in tensors:
        require_nd(tensor)
        if tensor.is_dynamic:
            raise rejected(
                DYNAMIC_OPERAND, "values and indices cannot have a dynamic axis; cut a piece with `view` first"
            )


def _require_shape(values: Tensor, shape: list[object], fits: bool = True) -> None:
    sizes = zip(values.shape, shape, strict=False)
    if not fits or values.dim != len(shape) or any(isinstance(due, int) and size != due for size, due in sizes):
        raise rejected(BAD_PARAMETER, f"values of shape {values.shape} do not suit the destination and the indices")
