"""Conversions of the 4-bit floats."""

from __future__ import annotations

from tileprobe._fp4 import Fp4
from tileprobe.pypto.capture.emit import constant, emit
from tileprobe.pypto.enums import DT_FP32, DataType
from tileprobe.pypto.tensor import Tensor


def _format(dtype: DataType) -> Fp4:
    return Fp4(dtype.core.removesuffix("x2"), emit, lambda number: constant(number, DT_FP32), DT_FP32)


def to_fp4(x: Tensor, dtype: DataType) -> Tensor:
    codes: Tensor = _format(dtype).encode(x, dtype)
    return codes


def from_fp4(x: Tensor) -> Tensor:
    values: Tensor = _format(x.dtype).decode(x)
    return values
