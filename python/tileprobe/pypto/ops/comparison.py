"""Operations that give truth values, and those that choose between their operands."""

from __future__ import annotations

import math

from tileprobe.pypto.capture.emit import emit, operator
from tileprobe.pypto.element import Element
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import WRONG_VALUE, rejected
from tileprobe.pypto.ops.checks import (
    BAD_DTYPE,
    BAD_PARAMETER,
    FLOATS,
    NUMBERS,
    Scalar,
    as_operand,
    broadcast_together,
    number_of,
    operand_pair,
    require_operand,
    require_same_rank,
    require_tensor,
    scalar_operand,
)
from tileprobe.pypto.tensor import Tensor

__all__ = [
    "clip",
    "eq",
    "ge",
    "greater",
    "gt",
    "isfinite",
    "isnan",
    "le",
    "logical_and",
    "logical_not",
    "lt",
    "maximum",
    "minimum",
    "ne",
    "signbit",
    "where",
]

_TRUTHS = f"{NUMBERS} int8 uint8 bool"


def _compare(relation: str, left: Tensor | Scalar, right: Tensor | Scalar) -> Tensor:
    require_same_rank(left, right)
    return emit(relation, *operand_pair(left, right, "fp32 fp16", "int16", truncate=True))


@operator
def eq(input: Tensor | Element, other: Tensor | Scalar) -> Tensor:
    return _compare("eq", input, other)


@operator
def ne(input: Tensor | Element, other: Tensor | Scalar) -> Tensor:
    return _compare("ne", input, other)


@operator
def lt(input: Tensor | Element, other: Tensor | Scalar) -> Tensor:
    return _compare("lt", input, other)


@operator
def le(input: Tensor | Element, other: Tensor | Scalar) -> Tensor:
    return _compare("le", input, other)


@operator
def gt(input: Tensor | Element, other: Tensor | Scalar) -> Tensor:
    return _compare("gt", input, other)


@operator
def ge(input: Tensor | Element, other: Tensor | Scalar) -> Tensor:
    return _compare("ge", input, other)


@operator
def greater(input: Tensor | Element, other: Tensor | Scalar) -> Tensor:
    return _compare("gt", input, other)


def _against_zero(relation: str, x: Tensor) -> Tensor:
    return emit(relation, x, as_operand(0, x))


def _truth(x: Tensor) -> Tensor:
    return x if x.dtype == DataType.DT_BOOL else _against_zero("ne", x)


@operator
def logical_not(input: Tensor) -> Tensor:
    require_operand(input, f"{_TRUTHS} uint32 uint16")
    return _against_zero("eq", input)


@operator
def logical_and(input: Tensor, other: Tensor) -> Tensor:
    """The operands may differ in type."""
    require_operand(input, _TRUTHS)
    require_operand(other, _TRUTHS)
    require_same_rank(input, other)
    return emit("bit_and", *map(_truth, broadcast_together(input, other)))


@operator
def isnan(self: Tensor) -> Tensor:
    require_operand(self, FLOATS)
    return emit("ne", self, self)


@operator
def isfinite(self: Tensor) -> Tensor:
    require_operand(self, f"{NUMBERS} int64 int8 int4 uint64 uint32 uint16 uint8")
    if not self.dtype.is_float:
        return emit("eq", self, self)
    above = emit("gt", self, as_operand(-math.inf, self))
    return emit("bit_and", above, emit("lt", self, as_operand(math.inf, self)))


@operator
def signbit(a: Tensor) -> Tensor:
    """True for -0, and false for every NaN."""
    require_operand(a, f"{NUMBERS} int8")
    return _truth(emit("signbit", a))


def _extreme(operation: str, left: Tensor | Scalar, right: Tensor | Scalar) -> Tensor:
    both_tensors = isinstance(left, Tensor) and isinstance(right, Tensor)
    on_950 = "int8 uint32 uint16 uint8" if both_tensors else ""
    return emit(operation, *operand_pair(left, right, NUMBERS, on_950, truncate=True))


@operator
def maximum(input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
    return _extreme("max", input, other)


@operator
def minimum(input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
    return _extreme("min", input, other)


def _require_bound(x: Tensor, bound: Tensor | Scalar) -> None:
    if isinstance(bound, Element) and bound.dtype != x.dtype:
        raise rejected(BAD_PARAMETER, f"a bound of {bound.dtype.core} does not go with a tensor of {x.dtype.core}")
    if isinstance(bound, Tensor):
        rank = max(x.dim, bound.dim)
        sizes = zip(*([1] * (rank - tensor.dim) + list(tensor.shape) for tensor in (x, bound)), strict=True)
        if sum(a != b for a, b in sizes) > 1:
            raise rejected(BAD_PARAMETER, f"a bound may be broadcast along one axis, got {bound.shape} for {x.shape}")


@operator
def clip(input: Tensor, min: Tensor | Scalar | None = None, max: Tensor | Scalar | None = None) -> Tensor:
    """Where the bounds cross, `max` wins."""
    clipped = require_tensor(input)
    for operation, bound in (("max", min), ("min", max)):
        if bound is not None:
            require_operand(input, NUMBERS)
            _require_bound(input, bound)
            clipped = _extreme(operation, clipped, bound)
    return clipped


def _dtype_of_choices(*choices: Tensor | Scalar) -> DataType:
    """A bare float counts as fp32, and a bare int takes the other choice's type."""
    dtypes = [choice.dtype for choice in choices if isinstance(choice, Tensor | Element)]
    dtypes += [DataType.DT_FP32 for choice in choices if isinstance(choice, float)]
    if len(set(dtypes)) > 1:
        names = " and ".join(dtype.core for dtype in dtypes)
        raise rejected(WRONG_VALUE, f"the choices must have one dtype, got {names}; give a scalar as a pypto.Element")
    dtype = dtypes[0] if dtypes else DataType.DT_FP32
    numbers = [number_of(choice) for choice in choices if isinstance(choice, int | Element)]
    if dtype.core.startswith("uint") and any(number < 0 for number in numbers):
        raise rejected(WRONG_VALUE, f"{dtype.core} cannot hold {min(numbers)}")
    return dtype


@operator
def where(condition: Tensor, input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
    dtype = _dtype_of_choices(input, other)
    if require_tensor(condition).dtype != DataType.DT_BOOL:
        code = WRONG_VALUE if condition.dtype == DataType.DT_UINT8 else BAD_DTYPE
        raise rejected(code, f"the condition must be bool, got {condition.dtype.core}")
    require_operand(condition, "bool")
    require_same_rank(condition, input, other)
    choices = []
    for choice in (input, other):
        if isinstance(choice, Tensor):
            require_operand(choice, NUMBERS, "int8 uint8")
        choices.append(choice if isinstance(choice, Tensor) else scalar_operand(choice, dtype, truncate=True))
    return emit("where", *broadcast_together(condition, *choices))
