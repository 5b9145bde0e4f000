"""Reductions and running totals along an axis."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tileprobe.pypto.capture.emit import constant, emit, operator
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import WRONG_TYPE, rejected
from tileprobe.pypto.ops.checks import BAD_PARAMETER, FLOATS, NUMBERS, axis_of, number_of, require_operand
from tileprobe.pypto.ops.conversion import from_fp32, to_fp32
from tileprobe.pypto.tensor import Tensor

__all__ = ["amax", "amin", "argmax", "argmin", "cumprod", "cumsum", "prod", "sum", "var"]


@operator
def sum(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    require_operand(input, "fp32 bf16 int32 int16")
    return _reduced("reduce", "sum", input, dim, keepdim)


@operator
def prod(self: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    require_operand(self, "fp32 int32 int16")
    return _reduced("reduce", "prod", self, dim, keepdim)


@operator
def amax(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    require_operand(input, NUMBERS, on_950="int8 uint8")
    return _reduced("reduce", "max", input, dim, keepdim)


@operator
def amin(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    require_operand(input, NUMBERS, on_950="int8 uint8")
    return _reduced("reduce", "min", input, dim, keepdim)


@operator
def argmax(input: Tensor, dim: int = -1, keepdim: bool = False) -> Tensor:
    require_operand(input, FLOATS)
    return _reduced("arg_reduce", "max", input, dim, keepdim)


@operator
def argmin(input: Tensor, dim: int = -1, keepdim: bool = False) -> Tensor:
    require_operand(input, FLOATS)
    return _reduced("arg_reduce", "min", input, dim, keepdim)


@operator
def var(input: Tensor, dim: int | Sequence[int] | None = None, correction: float = 1, keepdim: bool = False) -> Tensor:
    """Divides by the static sizes, whatever is valid."""
    require_operand(input, FLOATS)
    if not isinstance(dim, int | Sequence | None):
        raise rejected(WRONG_TYPE, f"var takes an axis or a list of axes, not a {type(dim).__name__}")
    axes = sorted(axis_of(input, one) for one in ([dim] if isinstance(dim, int) else dim or range(input.dim)))
    if len(set(axes)) < len(axes):
        raise rejected(BAD_PARAMETER, f"the axes {dim} name one twice")

    def average(terms: Tensor, divisor: float) -> Tensor:
        total = emit("div", terms, constant(float(divisor), DataType.DT_FP32))
        for axis in axes:
            total = _reduced("reduce", "sum", total, axis, keepdim=True)
        return total

    x, count = to_fp32(input), math.prod(input.shape[axis] for axis in axes)
    deviation = emit("sub", x, average(x, count))
    result = average(emit("mul", deviation, deviation), max(0, count - number_of(correction)))
    if not keepdim:
        kept = [axis for axis in range(input.dim) if axis not in axes] or [0]
        shape, valid = result.shape, result.valid_shape
        result = emit("reshape", result, shape=[shape[axis] for axis in kept], valid=[valid[axis] for axis in kept])
    return from_fp32(result, input.dtype)


@operator
def cumsum(input: Tensor, dim: int) -> Tensor:
    """Integers are summed in int32, and returned as int64."""
    require_operand(input, NUMBERS)
    if input.dtype.is_float:
        return _float_scan("sum", input, dim)
    totals = emit("scan", emit("cast", input, dtype=DataType.DT_INT32), kind="sum", axis=axis_of(input, dim))
    return emit("cast", totals, dtype=DataType.DT_INT64)


@operator
def cumprod(input: Tensor, dim: int) -> Tensor:
    require_operand(input, FLOATS)
    return _float_scan("prod", input, dim)


def _reduced(operation: str, kind: str, input: Tensor, dim: int, keepdim: bool) -> Tensor:
    """A vector gives shape [1] either way, since no tensor is without axes."""
    return emit(operation, input, kind=kind, axis=axis_of(input, dim), keepdim=bool(keepdim) or input.dim == 1)


def _float_scan(kind: str, input: Tensor, dim: int) -> Tensor:
    return from_fp32(emit("scan", to_fp32(input), kind=kind, axis=axis_of(input, dim)), input.dtype)
