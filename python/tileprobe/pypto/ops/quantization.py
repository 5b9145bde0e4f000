"""Quantisation to integers with given scales, and to the block-scaled MX formats."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tileprobe.pypto.capture.emit import constant, emit, operator
from tileprobe.pypto.config import get_vec_tile_shapes
from tileprobe.pypto.enums import (
    DT_DOUBLE,
    DT_FP4_E2M1X2,
    DT_FP8E4M3,
    DT_FP8E8M0,
    DT_FP32,
    DT_INT8,
    DT_UINT8,
    ROUND_DOWN,
    DataType,
    DequantScaleRoundingMode,
    bytes_of,
)
from tileprobe.pypto.error import WRONG_TYPE, rejected
from tileprobe.pypto.memory import unsqueeze
from tileprobe.pypto.ops.checks import (
    BAD_DTYPE,
    BAD_PARAMETER,
    FLOATS,
    axis_of,
    require_950,
    require_dtype,
    require_nd,
    require_operand,
    require_rank,
    require_tile_rank,
)
from tileprobe.pypto.ops.conversion import from_fp32, to_fp32
from tileprobe.pypto.symbolic_scalar import SymInt
from tileprobe.pypto.tensor import Tensor

__all__ = ["dequantize", "quant_mx", "quantize"]

_BLOCK = 32  # Elements that share a scale.
_PAIR = 2 * _BLOCK  # Scales are stored in twos.
_FAST_ROW_BYTES = 256
_MX_LARGEST = {DT_FP8E4M3: 448.0, DT_FP4_E2M1X2: 6.0}
_MX_SOURCES = {DT_FP8E4M3: FLOATS, DT_FP4_E2M1X2: "fp16 bf16"}
_MOST_SCALE_EXPONENT = 127


def _one_of_last_two(x: Tensor, axis: int) -> int:
    found = axis_of(x, axis)
    if found < x.dim - 2:
        raise rejected(BAD_PARAMETER, f"quantisation runs along one of the last two axes, not axis {axis} of {x.dim}")
    return found


def _spread_along(axis: int, x: Tensor, factors: Tensor) -> Tensor:
    """Scales or zero points, one for each run of `x` along the axis, in a shape that broadcasts to `x`."""
    require_nd(factors)
    require_dtype(factors, "fp32")
    wanted = [*x.shape[:axis], 1, *x.shape[axis + 1 :]]
    raised = unsqueeze(factors, axis) if factors.dim == x.dim - 1 else factors
    if raised.dim == x.dim and all(size in (1, full) for size, full in zip(raised.shape, wanted, strict=True)):
        return raised
    if math.prod(factors.shape) == math.prod(wanted):
        return emit("reshape", factors, shape=wanted)
    raise rejected(
        BAD_PARAMETER, f"scales and zero points of shape {factors.shape} do not fit {x.shape} without axis {axis}"
    )


def _checked_axis(x: Tensor, dtypes: str, axis: int) -> int:
    require_nd(x)
    require_rank(x, 1, 5)
    require_dtype(x, dtypes)
    return _one_of_last_two(x, axis)


@operator
def quantize(input: Tensor, scale: Tensor, otype: DataType, axis: int, zero_points: Tensor | None = None) -> Tensor:
    """`input * scale + zero_points`, rounded to nearest even and clamped."""
    along = _checked_axis(input, "fp32", axis)
    wanted, kind = (DT_INT8, "without") if zero_points is None else (DT_UINT8, "with")
    if otype != wanted:
        raise rejected(BAD_DTYPE, f"{kind} zero points, quantize gives {wanted!r}, not {otype!r}")
    levels = emit("mul", input, _spread_along(along, input, scale))
    if zero_points is not None:
        levels = emit("add", levels, _spread_along(along, input, zero_points))
    return from_fp32(levels, otype)


@operator
def dequantize(input: Tensor, scale: Tensor, otype: DataType, axis: int, zero_points: Tensor | None = None) -> Tensor:
    """`(input - zero_points) * scale`. The vendor's page adds the zero points, but its device test subtracts them."""
    along = _checked_axis(input, "int8 int16", axis)
    if otype != DT_FP32:
        raise rejected(BAD_DTYPE, f"dequantize gives {DT_FP32!r}, not {otype!r}")
    levels = to_fp32(input)
    if zero_points is not None:
        levels = emit("sub", levels, _spread_along(along, input, zero_points))
    return emit("mul", levels, _spread_along(along, input, scale))


def _require_whole_blocks(x: Tensor, target: DataType, axis: int, is_fast: bool) -> None:
    if axis < x.dim - 1:
        multiples = {-2: _PAIR} | ({-1: _PAIR} if target == DT_FP4_E2M1X2 else {})
    else:
        multiples = {-1: _FAST_ROW_BYTES // bytes_of(x.dtype) if is_fast else _PAIR}
    require_tile_rank(x)
    tile = get_vec_tile_shapes() or x.shape
    for what, sizes in {"shape": x.shape, "tile shape": tile if axis < x.dim - 1 else x.shape}.items():
        for place, multiple in multiples.items():
            if sizes[place] % multiple:
                raise rejected(BAD_PARAMETER, f"axis {place} of the {what} {sizes} must be a multiple of {multiple}")
    if is_fast and axis == x.dim - 1 and tile[-1] != x.shape[-1]:
        raise rejected(BAD_PARAMETER, f"performance_mode needs tiles as wide as the input ({x.shape[-1]}), got {tile}")


def _clamped(x: Tensor, least: float, most: float) -> Tensor:
    """A NaN stays, which a saturating cast would turn into 0."""
    return emit("min", emit("max", x, constant(least, x.dtype)), constant(most, x.dtype))


def _scale_for(peak: Tensor, largest: float, mode: DequantScaleRoundingMode) -> Tensor:
    """ROUND_DOWN (OCP) puts the peak in the type's top binade; ROUND_UP puts it at or under the largest value."""
    top_binade = math.frexp(largest)[1] - 1
    if mode == ROUND_DOWN:
        reach, highest, rounding = 2.0**top_binade, _MOST_SCALE_EXPONENT + 1 - top_binade, "down"
    else:
        reach, highest, rounding = largest, _MOST_SCALE_EXPONENT, "up"
    # The least scale is subnormal in fp32, where a quotient could round across it.
    ratio = emit("div", emit("cast", peak, dtype=DT_DOUBLE), constant(reach, DT_DOUBLE))
    return emit("cast", _clamped(ratio, 2.0**-_MOST_SCALE_EXPONENT, 2.0**highest), dtype=DT_FP8E8M0, round=rounding)


@operator
def quant_mx(
    input: Tensor,
    quant_dtype: DataType = DT_FP8E4M3,
    mode: DequantScaleRoundingMode = ROUND_DOWN,
    axis: int = -1,
    performance_mode: bool = True,
) -> tuple[Tensor, Tensor]:
    """The elements, and a power of two for each block of 32 along the axis. Pairs of those make a new last axis."""
    require_950("quant_mx")
    if quant_dtype not in _MX_LARGEST:
        raise rejected(BAD_DTYPE, f"quant_mx gives {DT_FP8E4M3!r} or {DT_FP4_E2M1X2!r}, not {quant_dtype!r}")
    if not isinstance(mode, DequantScaleRoundingMode):
        raise rejected(WRONG_TYPE, f"mode must be pypto.ROUND_DOWN or pypto.ROUND_UP, got {mode!r}")
    require_operand(input, _MX_SOURCES[quant_dtype])
    along = _one_of_last_two(input, axis)
    _require_whole_blocks(input, quant_dtype, along, performance_mode)

    def with_axis(sizes: Sequence[SymInt], *parts: SymInt) -> list[SymInt]:
        return [*sizes[:along], *parts, *sizes[along + 1 :]]

    shape, valid = input.shape, input.valid_shape
    pairs, valid_pairs = shape[along] // _PAIR, (valid[along] + _PAIR - 1) // _PAIR
    whole = emit(
        "pad", emit("cast", input, dtype=DT_FP32), shape=shape, valid=with_axis(valid, valid_pairs * _PAIR), value=0.0
    )
    blocks = emit(
        "reshape", whole, shape=with_axis(shape, pairs, 2, _BLOCK), valid=with_axis(valid, valid_pairs, 2, _BLOCK)
    )
    largest = _MX_LARGEST[quant_dtype]
    peak = emit("reduce", emit("abs", blocks), kind="max", axis=along + 2, keepdim=True, vec_tile=blocks.shape)
    scale = _scale_for(peak, largest, mode)
    levels = _clamped(emit("div", blocks, to_fp32(scale)), -largest, largest)
    elements = from_fp32(emit("reshape", levels, shape=shape, valid=valid), quant_dtype)

    scale = emit("reshape", scale, shape=with_axis(shape, pairs, 2), valid=with_axis(valid, valid_pairs, 2))
    return elements, emit("permute", scale, axes=[*range(along + 1), *range(along + 2, scale.dim), along + 1])
