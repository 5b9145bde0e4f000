"""Casts, and rounding to whole numbers."""

from __future__ import annotations

from tileprobe.pypto.capture.emit import constant, emit, operator
from tileprobe.pypto.enums import CastMode, DataType, SaturationMode
from tileprobe.pypto.error import WRONG_TYPE, rejected
from tileprobe.pypto.ops.checks import (
    BAD_DTYPE,
    BAD_PARAMETER,
    NUMBERS,
    require_nd,
    require_operand,
    require_rank,
    require_tensor,
)
from tileprobe.pypto.ops.fp4 import from_fp4, to_fp4
from tileprobe.pypto.platform import is_950
from tileprobe.pypto.tensor import Tensor

__all__ = ["cast", "ceil", "floor", "round", "trunc"]

_TARGETS = {
    "fp32": "fp16 bf16 int64 int32 int16",
    "fp16": "fp32 int32 int16 int8 uint8",
    "bf16": "fp32 int32",
    "int64": "fp32 int32",
    "int32": "fp32 fp16 int64 int16",
    "int16": "fp32 fp16",
    "int8": "fp16",
    "uint8": "fp16",
}
_MORE_ON_A2 = {"fp16": "int4", "int4": "fp16"}
_MORE_ON_950 = {
    "fp32": "fp8_e4m3 fp8_e5m2 hif8",
    "fp16": "hif8",
    "bf16": "fp16 fp4_e2m1x2 fp4_e1m2x2",
    "int32": "uint16 uint8",
    "int16": "int32 uint32 uint8",
    "int8": "int32 int16",
    "uint32": "int16 uint16 uint8",
    "uint8": "uint16",
    "fp8_e4m3": "fp32",
    "fp8_e5m2": "fp32",
    "hif8": "fp32",
    "fp4_e2m1x2": "bf16",
    "fp4_e1m2x2": "bf16",
}
_ROUNDINGS = {
    CastMode.CAST_RINT: "nearest_even",
    CastMode.CAST_ROUND: "nearest_away",
    CastMode.CAST_FLOOR: "down",
    CastMode.CAST_CEIL: "up",
    CastMode.CAST_TRUNC: "toward_zero",
}
_MOST_DECIMALS = 38  # Higher powers of ten are infinite in fp32.


def to_fp32(x: Tensor) -> Tensor:
    """The cast that an operation makes by itself to compute in fp32."""
    if x.dtype.is_fp4:
        return from_fp4(x)
    return x if x.dtype == DataType.DT_FP32 else emit("cast", x, dtype=DataType.DT_FP32, implied=True)


def from_fp32(x: Tensor, dtype: DataType) -> Tensor:
    """The way back. It rounds to nearest, and integers saturate."""
    if dtype.is_fp4:
        return to_fp4(x, dtype)
    return x if x.dtype == dtype else emit("cast", x, dtype=dtype)


def _dropped(x: Tensor) -> Tensor:
    """A cast that does nothing leaves a mark, for `debug` to note."""
    emit("bind", x, dropped_cast=True)
    return x


def _targets(source: str) -> list[str]:
    more = _MORE_ON_950 if is_950() else _MORE_ON_A2
    return f"{_TARGETS.get(source, '')} {more.get(source, '')}".split()


def _require_direct(source: str, target: str) -> None:
    if target != source and target not in _targets(source):
        ways = [middle for middle in _targets(source) if target in _targets(middle)]
        advice = f"; cast to {ways[0]} first" if ways else ""
        raise rejected(BAD_DTYPE, f"this platform has no cast from {source} to {target}{advice}")


def _rounding(source: DataType, target: DataType, mode: CastMode) -> str:
    """A mode that the pair of types lacks silently gives way to the pair's default."""
    pair = (source.core, target.core)
    if target.core == "hif8":
        return "nearest_away"
    if pair == ("fp32", "fp16") and mode == CastMode.CAST_ODD:
        return "odd"
    if pair == ("int32", "fp16"):
        return "nearest_even"
    return _ROUNDINGS.get(mode, "toward_zero" if source.is_float and not target.is_float else "nearest_even")


@operator
def cast(
    input: Tensor, dtype: DataType, mode: CastMode = CastMode.CAST_NONE, satmode: SaturationMode = SaturationMode.OFF
) -> Tensor:
    for value, kind in ((dtype, DataType), (mode, CastMode), (satmode, SaturationMode)):
        if not isinstance(value, kind):
            raise rejected(WRONG_TYPE, f"expected a pypto.{kind.__name__}, got {value!r}")
    if require_tensor(input).dtype == dtype and mode == CastMode.CAST_NONE:
        return _dropped(input)
    require_nd(input)
    _require_direct(input.dtype.core, dtype.core)
    require_rank(input)
    if dtype == input.dtype and (mode not in _ROUNDINGS or mode == CastMode.CAST_RINT or dtype != DataType.DT_FP32):
        return _dropped(input)  # Upstream drops even a cast to nearest even, though its page lists that one.
    if dtype.is_fp4 or input.dtype.is_fp4:
        return from_fp32(from_fp4(input) if input.dtype.is_fp4 else emit("cast", input, dtype=DataType.DT_FP32), dtype)
    overflow = "wrap" if satmode == SaturationMode.OFF and not dtype.is_float else "standard"
    return emit("cast", input, dtype=dtype, round=_rounding(input.dtype, dtype, mode), overflow=overflow)


def _whole(x: Tensor, rounding: str) -> Tensor:
    require_operand(x, NUMBERS)
    return emit("cast", x, dtype=x.dtype, round=rounding) if x.dtype.is_float else emit("clone", x)


@operator
def ceil(input: Tensor) -> Tensor:
    return _whole(input, "up")


@operator
def floor(input: Tensor) -> Tensor:
    return _whole(input, "down")


@operator
def trunc(input: Tensor) -> Tensor:
    return _whole(input, "toward_zero")


@operator
def round(input: Tensor, decimals: int = 0) -> Tensor:
    """Ties go to the even digit."""
    require_operand(input, NUMBERS)
    if not isinstance(decimals, int):
        raise rejected(WRONG_TYPE, f"decimals must be an int, got {type(decimals).__name__}")
    if abs(decimals) > _MOST_DECIMALS:
        raise rejected(BAD_PARAMETER, f"10^{abs(decimals)} does not fit fp32, in which round computes")
    if decimals == 0 or (decimals > 0 and not input.dtype.is_float):
        return _whole(input, "nearest_even")
    there, back = ("mul", "div") if decimals > 0 else ("div", "mul")
    scale = constant(float(10 ** abs(decimals)), DataType.DT_FP32)
    return from_fp32(emit(back, _whole(emit(there, to_fp32(input), scale), "nearest_even"), scale), input.dtype)
