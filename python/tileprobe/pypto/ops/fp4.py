"""Conversions of the 4-bit floats, which the graph holds as int4: a sign, and the rank of one of 8 magnitudes."""

from __future__ import annotations

import functools

from tileprobe.pypto.capture.emit import constant, emit
from tileprobe.pypto.enums import DT_FP32, DataType
from tileprobe.pypto.tensor import Tensor

_RANKS = 8
# For each run of evenly spaced magnitudes: the spacing, and the rank that 0 would have on that line.
_RUNS = {"fp4_e2m1": [(0.5, 0), (1.0, 2), (2.0, 4)], "fp4_e1m2": [(0.25, 0)]}


def _with(operation: str, x: Tensor, number: float) -> Tensor:
    return emit(operation, x, constant(float(number), DT_FP32))


def _runs(dtype: DataType) -> list[tuple[float, int]]:
    return _RUNS[dtype.core.removesuffix("x2")]


def to_fp4(x: Tensor, dtype: DataType) -> Tensor:
    """`x` is fp32 that holds 16-bit values. Ties go to the even rank; what is too large, or NaN, gets the highest."""
    size = emit("abs", x)
    top = constant(float(_RANKS - 1), DT_FP32)
    lines = [_with("add", _with("div", size, spacing), origin) for spacing, origin in _runs(dtype)]
    rank = functools.reduce(functools.partial(emit, "min"), lines)
    rank = emit("cast", emit("where", emit("lt", rank, top), rank, top), dtype=DT_FP32, round="nearest_even")
    return emit("cast", emit("sub", rank, _with("mul", emit("signbit", x), _RANKS)), dtype=dtype)


def from_fp4(x: Tensor) -> Tensor:
    """The values, in fp32."""
    code = emit("cast", x, dtype=DT_FP32)
    is_negative = _with("lt", code, 0)
    rank = emit("where", is_negative, _with("add", code, _RANKS), code)
    lines = [_with("mul", _with("sub", rank, origin), spacing) for spacing, origin in _runs(x.dtype)]
    size = functools.reduce(functools.partial(emit, "max"), lines)
    return emit("where", is_negative, _with("mul", size, -1), size)
