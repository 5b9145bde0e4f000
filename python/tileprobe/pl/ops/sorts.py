"""Sorts. They go downwards, and work on pairs of a value and the bits of its index."""

from typing import Any

from tileprobe.pl.emit import constant, emit, emit_all
from tileprobe.pl.enums import DataType
from tileprobe.pl.errors import rejected, unsupported
from tileprobe.pl.ops.defining import define, exceeds, require_alike, require_dtype, require_same_shape, shown, static
from tileprobe.pl.ops.operands import as_bits
from tileprobe.pl.ops.regions import with_valid
from tileprobe.pl.values import Int, Shaped, Tile

_GROUP = 32  # Values that `sort32` puts in order.
_RUNS = 4  # That one merge joins.


def _require_sortable(x: Shaped) -> None:
    require_dtype(x.dtype, "FP16 FP32")
    if x.dtype == DataType.FP16:
        raise unsupported("sorts of FP16, whose pairs the compiler and the instruction library lay out differently")


def _pairs(values: Shaped, tags: Shaped, order: Shaped, shape: list[int]) -> Any:
    axis = values.rank - 1
    halves = (emit("gather", half, order, axis=axis) for half in (values, tags))
    columns = (emit("reshape", half, shape=[*half.shape, 1]) for half in halves)
    return emit("reshape", emit("concat", *columns, axis=axis + 1), shape=shape)


def _descending(values: Shaped) -> Any:
    return emit_all("sort", values, axis=values.rank - 1, descending=1)[1]


@define("sort32")
def sort32(src: Shaped, idx: Shaped) -> Any:
    _require_sortable(src)
    require_dtype(idx.dtype, "UINT32 INT32" if isinstance(src, Tile) else "UINT32")
    require_same_shape(src, idx)
    *rows, columns = static(src.shape)
    if columns % _GROUP:
        raise rejected(f"its rows must be a multiple of {_GROUP} long, and are {columns}")
    groups = [*rows, columns // _GROUP, _GROUP]
    values, tags = (emit("reshape", half, shape=groups) for half in (src, as_bits(idx, src.dtype)))
    return _pairs(values, tags, _descending(values), [*rows, 2 * columns])


def _merged(pairs: Shaped, block_len: Int | None = None) -> Any:
    axis = pairs.rank - 1
    values, tags = (emit("decimate", pairs, axis=axis, first=first, step=2) for first in (0, 1))
    order = _descending(values)
    if block_len is not None:  # It may be known only at run time, so a second, stable sort parts the groups again.
        groups = emit("div", order, constant(block_len * (_RUNS // 2), DataType.INT32))
        order = emit("gather", order, emit_all("sort", groups, axis=axis)[1], axis=axis)
    return _pairs(values, tags, order, static(pairs.shape))


@define("mrgsort mrgsort_format1 mrgsort_format2")
def mrgsort(
    src0: Shaped,
    src1: Any = None,
    src2: Shaped | None = None,
    src3: Shaped | None = None,
    tmp: Shaped | None = None,
    exhausted: bool = False,
    *,
    block_len: Int | None = None,
) -> Any:
    """Merges each four runs of `block_len` elements, or else two to four whole lists."""
    _require_sortable(src0)
    if src1 is not None and not isinstance(src1, Shaped):  # As a dump prints it.
        src1, block_len = None, src1
    lists = [each for each in (src0, src1, src2, src3) if each is not None]
    if (block_len is None) == (len(lists) == 1):
        raise rejected("it takes either one list and `block_len`, or two to four lists")
    if block_len is not None:
        if isinstance(block_len, int) and (block_len < 1 or block_len % (2 * _GROUP)):
            raise rejected(f"`block_len` must be a positive multiple of {2 * _GROUP}, and is {block_len}")
        return _merged(src0, block_len)
    if exhausted:
        raise unsupported("a merge that stops once a list is exhausted")
    if isinstance(src0, Tile) and tmp is None:
        tmp = lists.pop()
        if len(lists) < 2:
            raise rejected("on tiles it needs a scratch tile as well, of the result's shape")
    require_alike(*lists)
    merged = _merged(emit("concat", *lists, axis=src0.rank - 1))
    if tmp is None:
        return merged
    if any(map(exceeds, merged.shape, tmp.shape)):
        raise rejected(f"the scratch tile {shown(tmp.shape)} is smaller than the result, {shown(merged.shape)}")
    return with_valid(merged, merged.shape, tmp.shape)
