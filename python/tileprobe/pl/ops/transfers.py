"""Loads, stores, slices and moves."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from tileprobe.pl import memory, scalars
from tileprobe.pl.emit import current, emit, valid_shape, write
from tileprobe.pl.enums import AtomicType, DataType, MemorySpace, TensorLayout
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.defining import (
    axis_of,
    called,
    define,
    exceeds,
    integers,
    require_dtype,
    require_rank,
    shown,
    static,
)
from tileprobe.pl.ops.operands import as_bits, converted
from tileprobe.pl.ops.regions import (
    count_of,
    is_global,
    note,
    noted,
    reshaped,
    stated_valid,
    with_rank,
    with_valid,
)
from tileprobe.pl.values import Int, Number, Shaped, Tensor, Tile

_ATOMIC_DTYPES = "FP32 FP16 INT32 INT16 INT8"
_SCALE_SPACES = (MemorySpace.LeftScale, MemorySpace.RightScale)
_SCALE_BLOCK = (16, 2)  # Scales are stored in blocks of so many rows or columns, by so many groups of K.


def _require_within(x: Shaped, offsets: Sequence[Int], reach: Sequence[Int], advice: str = "") -> None:
    for axis, (extent, offset, length) in enumerate(zip(x.shape, offsets, reach, strict=True)):
        if exceeds(0, offset):
            raise rejected(f"the offset {offset} on axis {axis} is negative")
        if exceeds(end := scalars.simplified(offset + length), extent):
            raise rejected(f"on axis {axis} it reaches {end}, and {called(x)} has the shape {shown(x.shape)}{advice}")


def _valid_of_window(x: Shaped, shape: list[Int], offsets: list[Int], asked: object, clamp: bool) -> list[Int]:
    """Never more than `x` holds valid. Only `clamp` cuts it at the edge of a tensor, so an overrun is seen."""
    valid = integers(asked, "valid shape", x.rank) if asked else shape
    if any(map(exceeds, valid, shape)) or any(exceeds(0, extent) for extent in valid):
        raise rejected(f"the valid shape {shown(valid)} does not lie within the shape {shown(shape)}")
    if isinstance(x, Tile):
        _require_within(x, offsets, shape)
    else:
        advice = "; clamp=True would cut it at the edge"
        _require_within(x, offsets, [0] * x.rank if clamp else valid, advice)
    held = stated_valid(x) or x.shape if is_global(x) else valid_shape(x)
    return [
        wanted
        if is_global(x) and not clamp and scalars.same(has, extent)
        else scalars.minimum(wanted, scalars.maximum(has - offset, 0))
        for wanted, has, extent, offset in zip(valid, held, x.shape, offsets, strict=True)
    ]


def _unpacked_scales(tensor: Tensor) -> Any:
    layout = tensor.notes.get("layout")
    if layout not in (TensorLayout.MX_A_ZZ, TensorLayout.MX_B_NN):
        return tensor
    is_left = layout == TensorLayout.MX_A_ZZ
    lines, groups = tensor.shape if is_left else tensor.shape[::-1]
    blocks = emit("reshape", tensor, shape=[lines // _SCALE_BLOCK[0], groups // _SCALE_BLOCK[1], *_SCALE_BLOCK])
    return emit("reshape", emit("permute", blocks, axes=[0, 2, 1, 3] if is_left else [1, 3, 0, 2]), shape=tensor.shape)


@define("tile.load", mixed="tensor", valid_shape="valid_shapes")
def load(
    tensor: Tensor,
    offsets: object,
    shapes: object,
    valid_shape: object = None,
    target_memory: MemorySpace = MemorySpace.Vec,
    clamp: bool = False,
) -> Any:
    if target_memory not in (MemorySpace.Vec, MemorySpace.Mat):
        raise rejected("a load goes to Vec or Mat, and pl.move from there")
    shape, at = integers(shapes, "shape", tensor.rank), integers(offsets, "offsets", tensor.rank)
    valid = _valid_of_window(tensor, shape, at, valid_shape, clamp)
    tile = memory.read_box(_unpacked_scales(tensor), shape, at, valid, target_memory)
    declared = current().declared
    if declared and declared.shape and len(declared.shape) == 2 != tile.rank:  # So a dump flattens a tile.
        return reshaped(tile, declared.shape)
    return note(note(tile, "valid", valid), "is_loaded", True)


@define("slice", anywhere=True, x="input tensor tile")
def slice_(
    x: Shaped,
    shape: object,
    offset: object,
    valid_shape: object = None,
    drop_dims: Sequence[int] | None = None,
    pad_value: object = None,
    clamp: bool = False,
) -> Any:
    """`pad_value` only labels the padding: `fillpad` writes it."""
    extents, at = integers(shape, "shape", x.rank), integers(offset, "offsets", x.rank)
    if isinstance(x, Tile):
        static(extents)
        if clamp:
            raise rejected("a slice of a tile cannot be clamped; clamp the load")
    valid = _valid_of_window(x, extents, at, valid_shape, clamp)
    part = note(memory.part(x, extents, at, valid), "part_of", (x, at))
    if valid_shape or is_global(x):
        note(part, "valid", valid)
    if not drop_dims:
        return part
    dropped = {axis_of(x, axis) for axis in drop_dims}
    if any(extents[axis] != 1 for axis in dropped) or (len(dropped) == x.rank and isinstance(x, Tensor)):
        raise rejected(f"the axes {sorted(dropped)} cannot be dropped from the shape {shown(extents)}")
    kept = [extent for axis, extent in enumerate(extents) if axis not in dropped]
    if isinstance(x, Tile):
        kept = [1] * (2 - len(kept)) + kept
    return memory.reshaped(part, kept) if is_global(part) else reshaped(part, kept)


@define("tile.extract")
def extract(src: Tile, index_row: Int, index_col: Int, shape: object, *, target_memory: MemorySpace) -> Any:
    require_rank(src, 2, 2)
    extents, at = static(integers(shape, "shape", 2)), integers([index_row, index_col], "offsets")
    _require_within(src, at, extents)
    return memory.read_box(src, extents, at, None, target_memory)


@define("tile.move")
def move(tile: Tile, target_memory: MemorySpace, blayout: object = None, slayout: object = None) -> Any:
    if not isinstance(target_memory, MemorySpace) or target_memory == MemorySpace.DDR:
        raise rejected("a move goes to a memory on the chip, such as pl.Mem.Left")
    if target_memory in _SCALE_SPACES:
        require_dtype(tile.dtype, "FP8E8M0 UINT8")
        tile = as_bits(tile, DataType.FP8E8M0)
    return emit("clone", tile, into=target_memory)


def _in_type_of(target: Shaped, source: Shaped) -> Any:
    """The cube's way out narrows. A vector core's store converts nothing."""
    is_from_cube = not isinstance(source, Tile) or source.space == MemorySpace.Acc
    if source.dtype.is_float() == target.dtype.is_float() and is_from_cube and source.dtype.bits > target.dtype.bits:
        return converted(source, target.dtype)
    if source.dtype.bits == target.dtype.bits:
        return as_bits(source, target.dtype)
    raise rejected(f"{called(target)} is {target.dtype.name}, and is given {source.dtype.name}; cast that first")


def put(target: Shaped, source: Shaped, offsets: object, atomic: object = AtomicType.None_) -> Any:
    """Writes the valid rectangle of `source` in place."""
    if atomic not in (AtomicType.None_, AtomicType.Add):
        raise rejected("`atomic` must be pl.AtomicType.Add or pl.AtomicType.None_")
    if atomic:
        require_dtype(target.dtype, _ATOMIC_DTYPES + ("" if current().is_950 else " BF16"))
        if not is_global(target) or not current().on_device:
            raise rejected("only a core's store into global memory can be atomic")
    at = integers(offsets, "offsets", target.rank)
    reach = source.shape if isinstance(target, Tile) else stated_valid(source)
    source = with_rank(_in_type_of(target, source), target.rank)
    _require_within(target, at, reach if reach and len(reach) == target.rank else [0] * target.rank)
    memory.write_box(target, source, at, bool(atomic))
    if not is_global(target) and stated_valid(target):
        ends = [offset + length for offset, length in zip(at, valid_shape(source), strict=True)]
        write("set_valid", target, valid=list(map(scalars.maximum, valid_shape(target), ends)))
        note(target, "valid", target.shape)
    if transposed := noted(target, "transposes"):
        whole, axes = transposed
        if isinstance(target, Tensor) and target.offsets:
            at = [outer + inner for outer, inner in zip(target.offsets, at, strict=True)]
        put(whole, emit("permute", source, axes=axes), [at[axis] for axis in axes], atomic)
    return target


@define("tile.store", mixed="output_tensor")
def store(
    tile: Tile, offsets: object, output_tensor: Tensor, shapes: object = None, *, atomic: object = AtomicType.None_
) -> Any:
    """`shapes` is the box in the tensor's axes, for a tile that has been flattened."""
    box = integers(shapes, "shape", output_tensor.rank) if shapes else []
    if tile.rank == 2 != len(box) and any(extent != 1 for extent in box[:-2]):
        flat = [count_of(box[:-1]), box[-1]]
        tile = reshaped(with_valid(tile, valid_shape(tile), flat), box)
    return put(output_tensor, tile, offsets, atomic)


@define("assemble", mixed="source", anywhere=True)
def assemble(target: Shaped, source: Shaped, offset: object, *, atomic: object = AtomicType.None_) -> Any:
    if isinstance(target, Tile) and source.dtype == DataType.FP32 and target.dtype.name in ("FP16", "BF16"):
        source = converted(source, target.dtype)
    return put(target, source, offset, atomic)


@define("gather_row", mixed="src", dst="acc")
def gather_row(
    dst: Shaped,
    src: Tensor,
    dst_offset: object,
    src_offset: object,
    shapes: object,
    transpose: Any = False,
    *,
    valid_shape: object = None,
) -> Any:
    shape, at = integers(static(shapes), "shape", src.rank), integers(src_offset, "offsets", src.rank)
    rows = memory.read_box(src, shape, at, _valid_of_window(src, shape, at, valid_shape, False), memory.space_of(dst))
    return put(dst, emit("permute", with_rank(rows, 2), axes=[1, 0]) if transpose else rows, dst_offset)


@define("set_validshape", anywhere=True, x="input tensor tile")
def set_validshape(x: Shaped, valid_rows: Int, valid_cols: Int) -> Any:
    require_rank(x, 2, 2)
    valid = integers([valid_rows, valid_cols], "valid shape")
    if any(map(exceeds, valid, x.shape)) or any(exceeds(0, extent) for extent in valid):
        raise rejected(f"the valid shape {shown(valid)} does not lie within the shape {shown(x.shape)}")
    if is_global(x):
        return note(memory.part(x, x.shape, [0, 0], valid), "valid", valid)
    if noted(x, "is_loaded"):  # A view in the IR still knows what the load has left out.
        x = dataclasses.replace(x, value=emit("copy", x).value)
    return note(with_valid(x, valid), "valid", valid)


def _index(x: Shaped, given: object) -> list[Int]:
    index = integers(given if isinstance(given, list | tuple) else [given], "index", x.rank)
    _require_within(x, index, [1] * x.rank)
    return index


@define("read", anywhere=True, x="src tensor tile", indices="offset")
def read(x: Shaped, indices: object) -> Any:
    return memory.element(x, _index(x, indices))


@define("write", anywhere=True, x="dst tensor tile", indices="offset")
def write_element(x: Shaped, indices: object, value: Number) -> Any:
    memory.set_element(x, _index(x, indices), value)
    return x


@define("tensor.dim", anywhere=True)
def dim(tensor: Tensor, axis: int) -> Int:
    return tensor.shape[axis_of(tensor, axis)]
