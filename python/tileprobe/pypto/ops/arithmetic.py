"""Elementwise arithmetic on two operands."""

from __future__ import annotations

import math
from collections.abc import Callable

from tileprobe.pypto.capture.emit import constant, emit, operator
from tileprobe.pypto.enums import DataType, PrecisionType
from tileprobe.pypto.error import WRONG_VALUE, rejected
from tileprobe.pypto.ops.checks import (
    BAD_DTYPE,
    BAD_PARAMETER,
    FLOATS,
    NUMBERS,
    Scalar,
    broadcast_together,
    number_of,
    operand_pair,
    require_operand,
    require_rank,
    require_same_dtype,
    require_same_rank,
    require_tensor,
    scalar_operand,
)
from tileprobe.pypto.ops.conversion import from_fp32, to_fp32
from tileprobe.pypto.tensor import Tensor

__all__ = [
    "add",
    "atan2",
    "axpy_",
    "ceil_div",
    "copysign",
    "div",
    "expand_exp_dif",
    "floor_div",
    "fmod",
    "hypot",
    "lrelu",
    "mul",
    "pow",
    "prelu",
    "remainder",
    "sub",
]

FP32, FP16 = DataType.DT_FP32, DataType.DT_FP16
HIGH = PrecisionType.HIGH_PRECISION
_POWER_TYPES = f"{NUMBERS} int8 uint8"


def _over(x: Tensor) -> Tensor:
    return emit("reciprocal", x)


def _square(x: Tensor) -> Tensor:
    return emit("mul", x, x)


# Upstream works these powers out by simpler operations, which round and treat -0 and -inf in their own way.
_SIMPLE_POWERS: dict[float, Callable[[Tensor], Tensor]] = {
    -2: lambda x: _over(_square(x)),
    -1: _over,
    -0.5: lambda x: _over(emit("sqrt", x)),
    0.5: lambda x: emit("sqrt", x),
    2: _square,
    3: lambda x: emit("mul", _square(x), x),
}


def precision_hint(precision_type: PrecisionType) -> str:
    """Recorded, but without effect: the last bits of neither mode are published."""
    return PrecisionType(precision_type).name.lower()


@operator
def add(input_tensor: Tensor, other: Tensor | Scalar) -> Tensor:
    return emit("add", *operand_pair(require_tensor(input_tensor), other, NUMBERS, "int8 uint8"))


@operator
def sub(input_tensor: Tensor, other: Tensor | Scalar) -> Tensor:
    return emit("sub", *operand_pair(require_tensor(input_tensor), other, NUMBERS, "int8 uint8"))


@operator
def mul(input_tensor: Tensor, other: Tensor | Scalar) -> Tensor:
    return emit("mul", *operand_pair(require_tensor(input_tensor), other, NUMBERS))


@operator
def div(input: Tensor, other: Tensor | Scalar, precision_type: PrecisionType = HIGH) -> Tensor:
    """Integers are divided in fp32, which is then the result's type."""
    operands = operand_pair(require_tensor(input), other, NUMBERS)
    if not input.dtype.is_float:
        operands = [to_fp32(operand) for operand in operands]
    return emit("div", *operands, precision=precision_hint(precision_type))


@operator
def floor_div(input: Tensor, other: Tensor | Scalar) -> Tensor:
    return emit("floor_div", *operand_pair(require_tensor(input), other, f"{FLOATS} int32 int8 uint8"))


@operator
def ceil_div(self: Tensor, other: Tensor | Scalar) -> Tensor:
    return emit("ceil_div", *operand_pair(require_tensor(self), other, "int32"))


@operator
def fmod(input: Tensor, other: Tensor | Scalar, precision_type: PrecisionType = HIGH) -> Tensor:
    """The result has the sign of `input`."""
    if isinstance(other, float) and not math.isfinite(other):
        raise rejected(WRONG_VALUE, f"the divisor must be finite, got {other}")
    operands = operand_pair(require_tensor(input), other, FLOATS)
    if input.dtype == FP16 and isinstance(other, Tensor):  # Upstream leaves only the other forms to AutoCast.
        operands = [to_fp32(operand) for operand in operands]
    return from_fp32(emit("fmod", *operands, precision=precision_hint(precision_type)), input.dtype)


@operator
def remainder(input: Tensor | Scalar, other: Tensor | Scalar, precision_type: PrecisionType = HIGH) -> Tensor:
    """The result has the sign of `other`. Integers go through fp32, and so are exact only up to 2^24."""
    operands = operand_pair(input, other, NUMBERS)
    dtype = operands[0].dtype
    if dtype == FP16:  # A scalar is not rounded to fp16 on its way.
        given = zip(operands, (input, other), strict=True)
        operands = [to_fp32(x) if isinstance(value, Tensor) else scalar_operand(value, FP32) for x, value in given]
    elif not dtype.is_float:
        operands = [to_fp32(operand) for operand in operands]
    return from_fp32(emit("remainder", *operands, precision=precision_hint(precision_type)), dtype)


def _power_of_tensors(base: Tensor, exponent: Tensor, precision: str) -> Tensor:
    require_operand(exponent, _POWER_TYPES)
    require_same_rank(base, exponent)
    floats = {operand.dtype for operand in (base, exponent) if operand.dtype.is_float}
    if not floats:
        return emit("pow", *operand_pair(base, exponent, _POWER_TYPES))
    power = emit("pow", *map(to_fp32, broadcast_together(base, exponent)), precision=precision)
    return from_fp32(power, floats.pop()) if len(floats) == 1 else power


@operator
def pow(base: Tensor, other: Tensor | int | float, precision_type: PrecisionType = HIGH) -> Tensor:
    """The one operation that mixes types: a float type wins over an integer one, and two float types give fp32."""
    require_operand(base, _POWER_TYPES)
    precision = precision_hint(precision_type)
    if isinstance(other, Tensor):
        return _power_of_tensors(base, other, precision)
    exponent = number_of(other)
    if not base.dtype.is_float:
        if isinstance(exponent, int):  # The exponent need not fit the base's type.
            wide = base if base.dtype == DataType.DT_INT32 else emit("cast", base, dtype=DataType.DT_INT32)
            power = emit("pow", wide, scalar_operand(exponent, DataType.DT_INT32))
            return power if wide is base else emit("cast", power, dtype=base.dtype, overflow="wrap")
        if base.dtype != DataType.DT_INT32:
            raise rejected(BAD_DTYPE, f"a base of {base.dtype.core} needs an integer exponent, got {exponent}")
    if exponent in _SIMPLE_POWERS:
        power = _SIMPLE_POWERS[exponent](to_fp32(base))
    else:
        power = emit("pow", to_fp32(base), scalar_operand(exponent, FP32), precision=precision)
    return from_fp32(power, base.dtype) if base.dtype.is_float else power


@operator
def hypot(self: Tensor, other: Tensor) -> Tensor:
    require_same_rank(require_tensor(self), require_tensor(other))
    return emit("hypot", *operand_pair(self, other, FLOATS))


@operator
def atan2(y: Tensor, x: Tensor) -> Tensor:
    return emit("atan2", *operand_pair(require_tensor(y), require_tensor(x), FLOATS))


@operator
def copysign(input: Tensor, other: Tensor) -> Tensor:
    """Integers give fp32."""
    operands = operand_pair(require_tensor(input), require_tensor(other), NUMBERS)
    return emit("copysign", *(operands if input.dtype.is_float else map(to_fp32, operands)))


@operator
def expand_exp_dif(input: Tensor, other: Tensor) -> Tensor:
    """exp(input - other)."""
    require_same_rank(require_tensor(input), require_tensor(other))
    operands = operand_pair(input, other, FLOATS)
    if input.dtype == FP16:  # This operation has an fp16 form, so AutoCast must not hand it unrounded operands.
        operands = [to_fp32(operand) for operand in operands]
    return emit("exp", from_fp32(emit("sub", *operands), input.dtype))


@operator
def lrelu(other: Tensor, negative_slope: Scalar = 0.01) -> Tensor:
    require_operand(other, FLOATS)
    slope = float(number_of(negative_slope))
    if not 0 <= slope < math.inf:
        raise rejected(WRONG_VALUE, f"negative_slope must be finite and not negative, got {slope}")
    return from_fp32(emit("leaky_relu", to_fp32(other), constant(slope, FP32)), other.dtype)


@operator
def prelu(self: Tensor, weight: Tensor) -> Tensor:
    """`weight` holds a slope for each place along axis 1, or one for all of a 1-D tensor."""
    require_same_dtype(self, weight)
    require_operand(self, FLOATS)
    require_rank(weight, 1, 1)
    slopes = self.shape[1] if self.dim > 1 else 1
    if weight.shape[0] != slopes:
        raise rejected(BAD_PARAMETER, f"shape {self.shape} needs a weight of shape [{slopes}], got {weight.shape}")
    if self.dim > 2:
        weight = emit("reshape", weight, shape=[slopes] + [1] * (self.dim - 2))
    return emit("leaky_relu", self, weight)


@operator
def axpy_(y: Tensor, x: Tensor, alpha: int | float = 1.0) -> Tensor:
    """y = alpha * x + y, in place, computed in fp32."""
    if require_tensor(y).dtype != require_tensor(x).dtype and (y.dtype, x.dtype) != (FP32, FP16):
        raise rejected(
            BAD_PARAMETER, f"y and x must have one dtype, or fp32 and fp16; got {y.dtype.core} and {x.dtype.core}"
        )
    require_operand(y, "fp32 fp16")
    require_operand(x, "fp32 fp16")
    addend, factor = broadcast_together(y, x)
    if any(size == 1 != other for size, other in zip(addend.shape, factor.shape, strict=True)):
        raise rejected(BAD_PARAMETER, f"y of shape {y.shape} cannot be broadcast to x's {x.shape}")
    total = emit("mul_add", to_fp32(factor), scalar_operand(alpha, FP32), to_fp32(addend))
    y.move(from_fp32(total, y.dtype))
    return y
