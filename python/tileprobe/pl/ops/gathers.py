"""Elements picked by indices, by a pattern or by a comparison."""

from typing import Any

from tileprobe.pl import memory
from tileprobe.pl.emit import constant, emit, emit_all, valid_shape
from tileprobe.pl.enums import DataType, MaskPattern, MemorySpace
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.defining import (
    axis_of,
    choice,
    define,
    exceeds,
    require_dtype,
    require_kind,
    require_rank,
    shown,
    static,
)
from tileprobe.pl.ops.masks import RELATIONS
from tileprobe.pl.ops.operands import as_bits, compute, ramp, select
from tileprobe.pl.ops.regions import count_of, flattened, reshaped, with_valid
from tileprobe.pl.values import Number, Shaped, Tensor, Tile

_GATHERED = "FP16 FP32 INT16 INT32"
_BLOCK_BYTES = 32
_STRAY_INDICES = ("undefined", "clamp", "wrap", "zero")


def pattern_of(pattern: Any, columns: Any) -> tuple[int, int]:
    """Which element of each group it takes, and the size of a group. The name spells the bits, the lowest last."""
    if pattern not in list(MaskPattern):
        raise rejected(f"a pl.tile.MaskPattern is needed, and this is {pattern!r}")
    bits = MaskPattern(pattern).name[:0:-1]
    first, step = bits.index("1"), len(bits) // bits.count("1")
    if columns % step:
        raise rejected(f"{columns} columns are not a multiple of the pattern's {step}")
    return first, step


def _require_indices(x: Shaped, indices: Shaped) -> None:
    require_dtype(x.dtype, _GATHERED)
    require_dtype(indices.dtype, "INT32 INT16" if x.dtype.bits == 16 else "INT32")


@define("tile.gather")
def gather_flat(src: Tile, indices: Tile, tmp: Tile) -> Any:
    _require_indices(src, indices)
    return emit("index_select", flattened(src), indices, axis=0)


@define("gather_mask", src="input")
def gather_mask(src: Shaped, mask_pattern: object, *, output_dtype: DataType | None = None) -> Any:
    require_rank(src, 2, 2)
    require_dtype(src.dtype, _GATHERED)
    if output_dtype is not None and output_dtype.bits != src.dtype.bits:
        raise rejected(f"the bits of {src.dtype.name} cannot be read as {output_dtype.name}")
    first, step = pattern_of(mask_pattern, static(src.shape)[1])
    return as_bits(emit("decimate", src, axis=1, first=first, step=step), output_dtype or src.dtype)


@define("gather_compare", src="input")
def gather_compare(
    src: Shaped,
    kvalue: Number,
    tmp: Tile | None = None,
    *,
    cmp_mode: object = "eq",
    offset: int = 0,
    out_cols: int,
    count_dtype: DataType | None = None,
) -> Any:
    """In each row, the columns that match, and how many do. What follows them is undefined."""
    require_rank(src, 2, 2)
    require_dtype(src.dtype, _GATHERED)
    require_dtype(count_dtype or DataType.INT32, "INT32 UINT32")
    rows, kept = static([src.shape[0], out_cols])
    matches = select(compute(choice(cmp_mode, RELATIONS, "comparison"), src, kvalue), 1, 0, DataType.INT32)
    _, places = emit_all("sort", matches, axis=1, descending=1, count=kept)
    counts = emit("reduce", matches, axis=1, kind="sum", keepdim=1)
    nothing = emit("declare", dtype=DataType.INT32, shape=[rows, kept])
    found = select(emit("gt", counts, ramp(kept)), compute("add", places, offset), nothing)
    return found, as_bits(reshaped(counts, [1, rows]), count_dtype or DataType.INT32)


@define("tensor.gather")
def gather(
    input: Tensor,
    dim: int | None = None,
    index: Tensor | None = None,
    *,
    mask_pattern: object = None,
    output_dtype: DataType | None = None,
    kvalue: Number | None = None,
    **comparison: Any,
) -> Any:
    if (index is not None) + (mask_pattern is not None) + (kvalue is not None) != 1:
        raise rejected("it takes one of: `dim` and `index`; `mask_pattern`; `kvalue`, `cmp_mode` and `out_cols`")
    if kvalue is not None:
        return gather_compare(input, kvalue, **comparison)
    if comparison:
        raise rejected(f"`{next(iter(comparison))}` does not go with this form")
    if index is None:
        return gather_mask(input, mask_pattern, output_dtype=output_dtype)
    _require_indices(input, index)
    return emit("gather", input, index, axis=axis_of(input, dim))


@define("tile.gatherb")
def gather_blocks(src: Tile, offset: Tile, *, output_dtype: DataType | None = None) -> Any:
    """32 bytes from each offset, which counts bytes."""
    require_rank(offset, 2, 2)
    require_dtype(offset.dtype, "UINT32")
    dtype = output_dtype or src.dtype
    (rows, blocks), (valid_rows, valid_blocks) = offset.shape, valid_shape(offset)
    lanes = _BLOCK_BYTES // dtype.get_byte()
    firsts = compute("div", reshaped(offset, [rows, blocks, 1]), dtype.get_byte())
    places = emit("add", firsts, ramp(lanes, dtype=offset.dtype))
    found = emit("index_select", flattened(as_bits(src, dtype)), places, axis=0)
    return emit("reshape", found, shape=[rows, blocks * lanes], valid=[valid_rows, valid_blocks * lanes])


@define("tile.mgather", mixed="mem idx scratch")
def gather_from_memory(
    mem: Tensor,
    idx: Shaped,
    coalesce: object = "row",
    *,
    gather_oob: object = "undefined",
    target_memory: MemorySpace = MemorySpace.Vec,
    scratch: Tensor | None = None,
    valid_shape: object = None,
) -> Any:
    """Whole rows, or single elements."""
    require_kind(idx, Tile if target_memory == MemorySpace.Vec else Tensor)
    require_rank(idx, 2, 2)
    require_dtype(idx.dtype, "INT32")
    shape = [count_of(mem.shape)]
    if choice(coalesce, ("row", "elem"), "kind of gather") == "row":
        require_rank(mem, 2)
        if 1 not in idx.shape:
            raise rejected(f"the indices of rows must be one row or column, and have the shape {shown(idx.shape)}")
        shape, idx = [count_of(mem.shape[:-1]), mem.shape[-1]], reshaped(idx, [count_of(idx.shape)])
    valid = static(valid_shape, "valid shape") if valid_shape else None
    if valid:
        idx = with_valid(idx, valid[: idx.rank])
    found = _looked_up(memory.reshaped(mem, shape), idx, choice(gather_oob, _STRAY_INDICES, "rule for stray indices"))
    return memory.read_box(found, found.shape, [0, 0], valid, target_memory)


def _looked_up(table: Shaped, indices: Shaped, rule: str) -> Any:
    if rule == "undefined":
        return emit("index_select", table, indices, axis=0)
    unsigned, count = as_bits(indices, DataType.UINT32), constant(table.shape[0], DataType.UINT32)
    tamed = emit("remainder", unsigned, count) if rule == "wrap" else emit("min", unsigned, compute("sub", count, 1))
    found = emit("index_select", table, tamed, axis=0)
    if rule != "zero":
        return found
    is_inside = emit("lt", unsigned, count)
    return select(reshaped(is_inside, is_inside.shape + [1] * (table.rank - 1)), found, 0)


@define("tensor.paged_gather")
def paged_gather(
    src: Tensor,
    indices: Tensor,
    block_table: Tensor,
    block_size: int,
    size: int,
    max_indices: int,
    *,
    space: MemorySpace = MemorySpace.Mat,
    col_off: int = 0,
    is_trans: bool = False,
    is_b_matrix: bool = False,
) -> Any:
    """Row `i` is row `table[indices[i] // block_size] * block_size + indices[i] % block_size` of `src`."""
    require_rank(src, 2, 2)
    static([block_size, size, max_indices], "sizes")
    count = indices.shape[-1]
    if exceeds(count, max_indices):
        raise rejected(f"{count} indices exceed max_indices={max_indices}")
    if exceeds(col_off + size, src.shape[1]):
        raise rejected(f"the columns {col_off} to {col_off + size} leave the shape {shown(src.shape)}")
    logical = with_valid(memory.reshaped(indices, [count]), [count], [max_indices])
    table = memory.reshaped(block_table, [block_table.shape[-1]])
    blocks = emit("index_select", table, compute("div", logical, block_size), axis=0)
    rows = compute("add", compute("mul", blocks, block_size), compute("remainder", logical, block_size))
    found = memory.part(emit("index_select", src, rows, axis=0), [max_indices, size], [0, col_off])
    return emit("permute", found, axes=[1, 0]) if is_trans else found
