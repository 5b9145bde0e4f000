"""Elements written where indices or a pattern say. Of two equal indices, the later wins."""

from typing import Any

from tileprobe.pl.emit import current, emit, write
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.defining import (
    axis_of,
    define,
    differ,
    require_alike,
    require_dtype,
    require_rank,
    require_same_shape,
    shown,
    static,
)
from tileprobe.pl.ops.gathers import pattern_of
from tileprobe.pl.ops.operands import INTEGERS, ramp
from tileprobe.pl.ops.regions import count_of, reshaped
from tileprobe.pl.values import Shaped, Tensor, Tile

_SCATTERED = "FP16 FP32 BF16 INT8 INT16 INT32"


def _check(dst: Shaped, src: Shaped, indices: Shaped | None = None) -> None:
    require_rank(dst, 2, 2)
    require_dtype(dst.dtype, _SCATTERED)
    require_alike(dst, src)
    if indices is not None:
        require_dtype(indices.dtype, "INT32" if dst.dtype.bits == 32 else "INT16")
        require_same_shape(src, indices)


@define("tile.scatter")
def scatter_flat(dst: Tile, src: Tile, indexes: Tile) -> Any:
    _check(dst, src, indexes)
    write("index_put", dst, src, indexes, axis=0)
    return dst


def _into_pattern(dst: Shaped, src: Shaped, pattern: object) -> Any:
    _check(dst, src)
    columns = static(dst.shape)[1]
    first, step = pattern_of(pattern, columns)
    if differ(src.shape[-1], columns // step):
        raise rejected(f"the pattern takes {columns // step} of {columns} columns, and not {shown(src.shape)}")
    write("index_put", dst, src, ramp(columns // step, first, step), axis=1)
    return dst


@define("tile.scatter_mask")
def scatter_mask(dst: Tile, src: Tile, mask_pattern: object) -> Any:
    """The instruction clears the other columns. The tensor's form keeps them."""
    write("move", dst, emit("full", dtype=dst.dtype, shape=dst.shape, value=0))
    return _into_pattern(dst, src, mask_pattern)


@define("tensor.scatter tensor.scatter_mask")
def scatter(
    input: Tensor,
    dim: Any = None,
    index: Tensor | None = None,
    src: Tensor | None = None,
    *,
    mask_pattern: object = None,
    dst: Tensor | None = None,
) -> Any:
    if isinstance(dim, Tensor):  # As a dump prints `scatter_mask`.
        dim, dst = None, dim
    if dst is not None and index is None:
        return _into_pattern(emit("clone", dst), input, mask_pattern)
    if index is None or src is None or dst is not None:
        raise rejected("it takes either `dim`, `index` and `src`, or `mask_pattern` and `dst`")
    _check(input, src, index)
    if axis_of(input, dim) != 1:
        raise rejected("it scatters along the last axis only")
    return emit("scatter", input, src, index, axis=1)


@define("tile.mscatter", mixed="output_tensor")
def scatter_to_memory(src: Tile, idx: Tile, output_tensor: Tensor) -> Any:
    require_dtype(src.dtype, "FP16 FP32 INT16 INT32")
    require_dtype(idx.dtype, "INT32")
    require_alike(output_tensor, src)
    require_same_shape(src, idx)
    write("index_put", output_tensor, src, idx, axis=0)
    return output_tensor


@define("scatter_update", anywhere=True)
def scatter_update(input: Shaped, *operands: Any, **named: Any) -> Any:
    """Replaces whole rows. `dim` comes second, or by name."""
    given = dict(zip((key for key in ("dim", "index", "src") if key not in named), operands, strict=False)) | named
    if sorted(given) != ["dim", "index", "src"] or len(operands) + len(named) != len(given):
        raise rejected("it takes `dim`, `index` and `src`")
    index, src = given["index"], given["src"]
    if given["dim"] != -2:
        raise rejected("`dim` must be -2")
    require_rank(input, 2, 2)
    require_dtype(index.dtype, INTEGERS)
    require_alike(input, src)
    rows = count_of(index.shape)
    if src.rank != 2 or any(map(differ, src.shape, [rows, input.shape[1]])):
        raise rejected(f"the rows must have the shape {shown([rows, input.shape[1]])}, and have {shown(src.shape)}")
    result = emit("clone", input) if current().on_device else input
    write("index_put", result, src, reshaped(index, [rows]), axis=0)
    return result
