"""Comparisons, and selection by them. A tile's mask has a bit for each element, the first in the lowest."""

from typing import Any

from tileprobe.pl.emit import emit, valid_shape
from tileprobe.pl.enums import DataType
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.defining import choice, define, exceeds, require_dtype, shown, static
from tileprobe.pl.ops.operands import INTEGERS, Operand, alike, as_bits, compute, ramp, select
from tileprobe.pl.ops.regions import note, noted, with_rank, with_valid
from tileprobe.pl.values import Number, Shaped, Tensor, Tile

RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")  # In the order of their codes.

_BITS = 8
_ROW_BYTES = 32  # A row of a mask is a multiple of this.


def _packed(truths: Shaped) -> Any:
    *rows, columns = static(truths.shape)
    *valid_rows, valid_columns = valid_shape(truths)
    width = -(-columns // (_BITS * _ROW_BYTES)) * _ROW_BYTES
    bits = emit("pad", select(truths, 1, 0, DataType.UINT8), shape=[*rows, width * _BITS], value=0)
    in_bytes = emit("reshape", bits, shape=[*rows, width, _BITS])
    shifted = emit("shift_left", in_bytes, ramp(_BITS, dtype=DataType.UINT8))
    mask = emit("reduce", shifted, axis=truths.rank, kind="sum")
    return with_valid(mask, [*valid_rows, (valid_columns + _BITS - 1) // _BITS])


def _truths(mask: Tile, like: Tile) -> Any:
    """With the shapes of `like`. Where the comparison is known they are its own, which the tape can follow."""
    truths = noted(mask, "truths")
    if truths is None or truths.shape != like.shape:
        require_dtype(mask.dtype, INTEGERS)
        in_bytes, columns = with_rank(as_bits(mask, DataType.UINT8), like.rank), static(like.shape)[-1]
        if any(map(exceeds, like.shape, [*in_bytes.shape[:-1], in_bytes.shape[-1] * _BITS])):
            raise rejected(f"a mask of the shape {shown(mask.shape)} has too few bits for {shown(like.shape)}")
        own_bytes = emit("index_select", in_bytes, compute("div", ramp(columns), _BITS), axis=like.rank - 1)
        places = compute("bit_and", ramp(columns, dtype=DataType.UINT8), _BITS - 1)
        truths = compute("ne", compute("bit_and", emit("shift_right", own_bytes, places), 1), 0)
    return with_valid(truths, valid_shape(like), like.shape)


@define("tensor.cmp")
def compare_tensors(lhs: Tensor, rhs: Operand, cmp_type: object = 0) -> Any:
    """1 or 0, in the operands' type."""
    left, right = alike(lhs, rhs)
    return select(emit(choice(cmp_type, RELATIONS, "comparison"), left, right), 1, 0, left.dtype)


@define("tile.cmp tile.cmps")
def compare_tiles(lhs: Tile, rhs: Operand, cmp_type: object = 0) -> Any:
    truths = compute(choice(cmp_type, RELATIONS, "comparison"), lhs, rhs)
    return note(_packed(truths), "truths", truths)


@define("tile.sel")
def sel(mask: Tile, lhs: Tile, rhs: Tile, tmp: Tile) -> Any:
    return select(_truths(mask, lhs), lhs, rhs)


@define("tile.sels")
def sels(mask: Tile, src: Tile, tmp: Tile, scalar: Number) -> Any:
    require_dtype(src.dtype, "INT8 UINT8 INT16 UINT16 INT32 UINT32 FP16 FP32")
    return select(_truths(mask, src), src, scalar)
