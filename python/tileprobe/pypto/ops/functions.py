"""Elementwise functions of one tensor. The parameters keep upstream's names, which callers may use as keywords."""

from __future__ import annotations

from tileprobe.pypto.capture.emit import emit, operator
from tileprobe.pypto.enums import PrecisionType
from tileprobe.pypto.ops.arithmetic import precision_hint
from tileprobe.pypto.ops.checks import FLOATS, NUMBERS, require_operand
from tileprobe.pypto.ops.conversion import to_fp32
from tileprobe.pypto.tensor import Tensor

__all__ = [
    "abs",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "cbrt",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "neg",
    "reciprocal",
    "relu",
    "rsqrt",
    "sign",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
]

INTRINSIC = PrecisionType.INTRINSIC


def _apply(operation: str, x: Tensor, dtypes: str = FLOATS, on_950: str = "") -> Tensor:
    require_operand(x, dtypes, on_950)
    return emit(operation, x)


def _apply_with_precision(operation: str, x: Tensor, precision_type: PrecisionType) -> Tensor:
    require_operand(x, FLOATS)
    return emit(operation, x, precision=precision_hint(precision_type))


def _apply_as_float(operation: str, x: Tensor, dtypes: str) -> Tensor:
    """Integers give fp32."""
    require_operand(x, dtypes)
    return emit(operation, x if x.dtype.is_float else to_fp32(x))


@operator
def reciprocal(a: Tensor, precision_type: PrecisionType = PrecisionType.HIGH_PRECISION) -> Tensor:
    return _apply_with_precision("reciprocal", a, precision_type)


@operator
def sqrt(input: Tensor, precision_type: PrecisionType = INTRINSIC) -> Tensor:
    return _apply_with_precision("sqrt", input, precision_type)


@operator
def rsqrt(input: Tensor, precision_type: PrecisionType = INTRINSIC) -> Tensor:
    return _apply_with_precision("rsqrt", input, precision_type)


@operator
def exp(input: Tensor, precision_type: PrecisionType = INTRINSIC) -> Tensor:
    return _apply_with_precision("exp", input, precision_type)


@operator
def log(input: Tensor, precision_type: PrecisionType = INTRINSIC) -> Tensor:
    return _apply_with_precision("log", input, precision_type)


@operator
def log2(input: Tensor, precision_type: PrecisionType = INTRINSIC) -> Tensor:
    return _apply_with_precision("log2", input, precision_type)


@operator
def log10(input: Tensor, precision_type: PrecisionType = INTRINSIC) -> Tensor:
    return _apply_with_precision("log10", input, precision_type)


@operator
def exp2(input: Tensor) -> Tensor:
    return _apply_as_float("exp2", input, f"{NUMBERS} int8 uint8")


@operator
def expm1(input: Tensor) -> Tensor:
    return _apply_as_float("expm1", input, NUMBERS)


@operator
def abs(a: Tensor) -> Tensor:
    return _apply("abs", a, FLOATS, "int32 int16 int8")


@operator
def neg(a: Tensor) -> Tensor:
    return _apply("neg", a, NUMBERS)


@operator
def relu(a: Tensor) -> Tensor:
    return _apply("relu", a, NUMBERS)


@operator
def sign(a: Tensor) -> Tensor:
    return _apply("sign", a, f"{NUMBERS} int8")


@operator
def log1p(input: Tensor) -> Tensor:
    return _apply("log1p", input)


@operator
def cbrt(self: Tensor) -> Tensor:
    return _apply("cbrt", self)


@operator
def sin(self: Tensor) -> Tensor:
    return _apply("sin", self, "fp32 fp16")


@operator
def cos(self: Tensor) -> Tensor:
    return _apply("cos", self, "fp32 fp16")


@operator
def tan(x: Tensor) -> Tensor:
    return _apply("tan", x)


@operator
def asin(self: Tensor) -> Tensor:
    return _apply("asin", self)


@operator
def acos(self: Tensor) -> Tensor:
    return _apply("acos", self)


@operator
def atan(self: Tensor) -> Tensor:
    return _apply("atan", self)


@operator
def sinh(input: Tensor) -> Tensor:
    return _apply("sinh", input)


@operator
def cosh(input: Tensor) -> Tensor:
    return _apply("cosh", input)


@operator
def tanh(a: Tensor) -> Tensor:
    return _apply("tanh", a)


@operator
def asinh(input: Tensor) -> Tensor:
    return _apply("asinh", input)


@operator
def acosh(input: Tensor) -> Tensor:
    return _apply("acosh", input)


@operator
def atanh(input: Tensor) -> Tensor:
    return _apply("atanh", input)


@operator
def erf(self: Tensor) -> Tensor:
    return _apply("erf", self)


@operator
def erfc(input: Tensor) -> Tensor:
    return _apply("erfc", input)
