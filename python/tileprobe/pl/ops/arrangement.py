"""The same elements in another shape, order or type, and what lies around them."""

from typing import Any

from tileprobe.pl import memory
from tileprobe.pl.emit import current, emit, write
from tileprobe.pl.enums import DataType, PadValue, TensorLayout
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.arithmetic import extreme
from tileprobe.pl.ops.defining import (
    axis_of,
    define,
    differ,
    integers,
    require_alike,
    require_dtype,
    require_rank,
    shown,
    static,
)
from tileprobe.pl.ops.regions import count_of, is_global, note, reshaped, stated_valid, with_valid
from tileprobe.pl.values import Shaped, Tensor, Tile

_PAD_NUMBERS = {0: PadValue.zero, float("inf"): PadValue.max, float("-inf"): PadValue.min}


@define("reshape", anywhere=True, x="input tensor tile")
def reshape(x: Shaped, shape: object, valid_shape: object = None) -> Any:
    extents = integers(shape, "shape")
    if differ(count_of(x.shape), count_of(extents)):
        raise rejected(f"the shapes {shown(x.shape)} and {shown(extents)} differ in size")
    is_whole = (stated_valid(x) or x.shape) == x.shape
    result = memory.reshaped(x, extents) if is_global(x) and is_whole else reshaped(x, extents)
    if not valid_shape:
        return result
    return memory.part(result, extents, [0] * len(extents), integers(valid_shape, "valid shape", len(extents)))


def _swapped(x: Shaped, one: int, other: int) -> Any:
    axes = list(range(x.rank))
    axes[one], axes[other] = other, one
    result = emit("permute", x, axes=axes, into=memory.space_of(x))
    if is_global(x) and not current().on_device:
        result.is_global, result.name = True, x.name
        note(result, "transposes", (x, axes))
        if valid := stated_valid(x):
            note(result, "valid", [valid[axis] for axis in axes])
    return result


@define("transpose", anywhere=True, x="input tensor tile")
def transpose(x: Shaped, axis1: int, axis2: int, tmp_tile: object = None) -> Any:
    require_rank(x, 2)
    if axis_of(x, axis1) == axis_of(x, axis2):
        raise rejected("the two axes must differ")
    return _swapped(x, axis_of(x, axis1), axis_of(x, axis2))


@define("tile.transpose_view")
def transpose_view(tile: Tile) -> Any:
    require_rank(tile, 2)
    return _swapped(tile, tile.rank - 2, tile.rank - 1)


@define("tensor.view", anywhere=True)
def view(tensor: Tensor, shape: object = None, valid_shape: object = None, *, layout: Any = None) -> Any:
    """DN is the memory of ND, with the last two axes swapped."""
    if shape is None and layout is None:
        raise rejected("it needs a shape or a layout")
    if layout not in (None, TensorLayout.ND, TensorLayout.DN):
        raise rejected("its layout must be ND or DN")
    was_dn = tensor.notes.get("layout") == TensorLayout.DN
    is_dn = was_dn if layout is None else layout == TensorLayout.DN
    result: Any = tensor
    if shape is not None:
        extents = integers(shape, "shape")
        result = reshape(_flipped(tensor) if was_dn else tensor, extents[:-2] + extents[:-3:-1] if is_dn else extents)
    if is_dn if shape is not None else is_dn != was_dn:
        result = _flipped(result)
        result.notes["layout"] = TensorLayout.DN if is_dn else TensorLayout.ND
    if not valid_shape:
        return result
    return memory.part(result, result.shape, [0] * result.rank, integers(valid_shape, "valid shape", result.rank))


def _flipped(tensor: Tensor) -> Any:
    require_rank(tensor, 2)
    result = _swapped(tensor, tensor.rank - 2, tensor.rank - 1)
    result.is_global = tensor.is_global
    return note(result, "transposes", (tensor, [*range(tensor.rank - 2), tensor.rank - 1, tensor.rank - 2]))


@define("reinterpret_view", anywhere=True)
def reinterpret_view(data: Shaped, dtype: DataType, *, shape: object = None) -> Any:
    require_dtype(dtype, "")
    result = emit("bitcast", data, dtype=dtype, into=memory.space_of(data))
    return result if shape is None else reshape(result, shape)


@define("concat")
def concat(src0: Shaped, src1: Shaped) -> Any:
    require_rank(src0, 2, 2)
    require_alike(src0, src1)
    return emit("concat", src0, src1, axis=1)


def _filled(x: Shaped, shape: object, pad_value: Any) -> Any:
    kind = pad_value if isinstance(pad_value, PadValue | bool) else _PAD_NUMBERS.get(pad_value)
    if kind not in (PadValue.zero, PadValue.min, PadValue.max):
        raise rejected("the padding must be pl.PadValue.zero, .min or .max, or else 0, -inf or inf")
    value = 0 if kind == PadValue.zero else extreme(x.dtype, is_highest=kind == PadValue.max)
    if is_global(x) and (valid := stated_valid(x)):
        x = with_valid(x, valid)
    return emit("pad", x, shape=static(shape), value=float(value) if x.dtype.is_float() else value)


@define("fillpad", x="value tensor tile")
def fillpad(x: Shaped, pad_value: object = PadValue.zero) -> Any:
    return _filled(x, x.shape, pad_value)


@define("fillpad_expand", x="value tensor tile")
def fillpad_expand(x: Shaped, shape: object, pad_value: object = PadValue.zero) -> Any:
    return _filled(x, shape, pad_value)


@define("tile.fillpad_inplace")
def fillpad_inplace(tile: Tile, pad_value: object = PadValue.zero) -> Any:
    write("move", tile, _filled(tile, tile.shape, pad_value))
    tile.notes.clear()
    return tile
