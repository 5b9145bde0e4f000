"""Elementwise operations that only integers have."""

from __future__ import annotations

from tileprobe.pypto.capture.emit import emit, operator
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import rejected
from tileprobe.pypto.ops.checks import BAD_PARAMETER, Scalar, operand_pair, require_operand, require_tensor
from tileprobe.pypto.tensor import Tensor

__all__ = [
    "bitwise_and",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "gcd",
]

_INTEGERS = "int32 int16 int8 uint32 uint16 uint8"


@operator
def bitwise_not(self: Tensor) -> Tensor:
    require_operand(self, f"{_INTEGERS} bool")
    return emit("bit_not", self)


@operator
def bitwise_and(self: Tensor, other: Tensor | Scalar) -> Tensor:
    return emit("bit_and", *operand_pair(require_tensor(self), other, _INTEGERS))


@operator
def bitwise_or(input1: Tensor, input2: Tensor | Scalar) -> Tensor:
    return emit("bit_or", *operand_pair(require_tensor(input1), input2, _INTEGERS))


@operator
def bitwise_xor(first: Tensor, second: Tensor | Scalar) -> Tensor:
    return emit("bit_xor", *operand_pair(require_tensor(first), second, _INTEGERS))


def _shift(operation: str, x: Tensor | Scalar, count: Tensor | Scalar) -> Tensor:
    return emit(operation, *operand_pair(x, count, "int16 uint16", "int32 int8 uint32 uint8", truncate=True))


@operator
def bitwise_left_shift(input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
    return _shift("shift_left", input, other)


@operator
def bitwise_right_shift(input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
    return _shift("shift_right", input, other)


@operator
def gcd(input: Tensor, other: Tensor | Scalar) -> Tensor:
    operands = operand_pair(require_tensor(input), other, "int32 int16 int8 uint8", truncate=True)
    span = 2**input.dtype.bits
    lowest = 0 if input.dtype == DataType.DT_UINT8 else -span // 2
    if isinstance(other, int) and not lowest <= other < lowest + span:
        raise rejected(BAD_PARAMETER, f"{input.dtype.core} cannot hold {other}")
    return emit("gcd", *operands)
