"""Sorts, and the choice of the largest elements."""

from __future__ import annotations

from tileprobe.pypto.capture.emit import constant, emit, emit_all, operator
from tileprobe.pypto.config import get_vec_tile_shapes
from tileprobe.pypto.enums import DataType, TopKAlgo
from tileprobe.pypto.error import rejected
from tileprobe.pypto.ops.checks import BAD_ALIGNMENT, BAD_PARAMETER, NUMBERS, axis_of, require_operand
from tileprobe.pypto.platform import is_950
from tileprobe.pypto.tensor import Tensor

__all__ = ["argsort", "mrgsort", "sort32", "topk"]

_GROUP = 32  # What the hardware sorts in one step.


@operator
def topk(
    input: Tensor, k: int, dim: int | None = None, largest: bool = True, algo: TopKAlgo = TopKAlgo.MERGE_SORT
) -> list[Tensor]:
    """The values in order, and their int32 indices."""
    by_radix = algo == TopKAlgo.RADIX_SELECT
    require_operand(input, f"{NUMBERS} int8 uint8 uint16 uint32" if by_radix else "fp32")
    axis = axis_of(input, -1 if dim is None else dim)
    if axis != input.dim - 1:
        raise rejected(BAD_PARAMETER, f"topk works along the last axis only, not along axis {axis} of {input.dim}")
    if by_radix and not is_950():
        raise rejected(BAD_PARAMETER, "only the Ascend 950 has TopKAlgo.RADIX_SELECT")
    if not 1 <= k <= input.shape[axis]:
        raise rejected(BAD_PARAMETER, f"topk cannot take {k} of {input.shape[axis]} elements")
    return emit_all("sort", input, axis=axis, descending=bool(largest), count=int(k))


@operator
def argsort(input: Tensor, dim: int | None = None, descending: bool = False) -> Tensor:
    require_operand(input, "fp32 fp16")
    axis, tile = axis_of(input, -1 if dim is None else dim), get_vec_tile_shapes()
    if input.dim == 4 and axis == 0:
        raise rejected(BAD_PARAMETER, "argsort does not work along the first of four axes")
    if axis < len(tile) and tile[axis] % _GROUP:
        raise rejected(
            BAD_ALIGNMENT, f"argsort needs a tile of a multiple of {_GROUP} along its axis, not {tile[axis]}"
        )
    return emit_all("sort", input, axis=axis, descending=bool(descending))[1]


@operator
def sort32(input: Tensor, index: int | None = None) -> Tensor:
    """Sorts each 32 neighbours downwards, into pairs of a value and the int32 bits of `index` plus its position."""
    require_operand(input, "fp32")
    values, places = emit_all("sort", input, axis=input.dim - 1, descending=True, group=_GROUP)
    tags = emit("add", places, constant(index or 0, DataType.DT_INT32))
    return _paired(values, emit("bitcast", tags, dtype=input.dtype))


@operator
def mrgsort(input: Tensor, mergesize: int) -> Tensor:
    """Merges the runs of pairs that `sort32` gives into one. The result does not depend on their length."""
    require_operand(input, "fp32")
    if input.shape[-1] % 2:
        raise rejected(BAD_PARAMETER, f"mrgsort takes pairs, but the last axis has {input.shape[-1]} elements")
    axis = input.dim - 1
    values, tags = (emit("decimate", input, axis=axis, first=first, step=2) for first in (0, 1))
    values, places = emit_all("sort", values, axis=axis, descending=True)
    return _paired(values, emit("gather", tags, places, axis=axis))


def _paired(values: Tensor, tags: Tensor) -> Tensor:
    shape, valid = values.shape, values.valid_shape
    columns = (emit("reshape", half, shape=[*shape, 1], valid=[*valid, 1]) for half in (values, tags))
    pairs = emit("concat", *columns, axis=len(shape))
    return emit("reshape", pairs, shape=[*shape[:-1], 2 * shape[-1]], valid=[*valid[:-1], 2 * valid[-1]])
