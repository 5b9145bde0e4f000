"""`x[a:b, i]`, read and assigned to. An integer drops its axis."""

from typing import Any, NamedTuple

from tileprobe.pl import emit, memory, scalars
from tileprobe.pl.errors import ParserTypeError, rejected
from tileprobe.pl.translate import calls, carrying
from tileprobe.pl.translate.state import Translation
from tileprobe.pl.values import Int, Scalar, Shaped, Tensor, Tile


class _Box(NamedTuple):
    offsets: list[Int]
    shape: list[Int]
    kept: list[int]  # The axes that slices select.


def read(t: Translation, x: Shaped, index: Any) -> Any:
    offsets, shape, kept = _box(x, index)
    if not kept:
        with t.changed(call="read"):
            return memory.element(x, offsets)
    arguments = [x, shape, offsets]
    if isinstance(x, Tile) and any(isinstance(extent, Scalar) for extent in shape):  # Only a valid shape can vary.
        rests = (
            whole - first if isinstance(first, int) else whole for whole, first in zip(x.shape, offsets, strict=True)
        )
        static = [extent if isinstance(extent, int) else rest for extent, rest in zip(shape, rests, strict=True)]
        arguments = [x, static, offsets, shape]
    part = calls.operate(t, "slice", arguments, {})
    axes: list[int | None] = [*[None] * (2 - len(kept) if isinstance(x, Tile) else 0), *kept]
    return part if axes == list(range(x.rank)) else _with_axes(t, part, axes)


def write(t: Translation, x: Any, index: Any, source: Any) -> Any:
    """Gives what the name of `x` then stands for."""
    if not isinstance(x, Shaped):
        raise ParserTypeError("only a tensor, a tile or an array can be assigned to by a subscript")
    offsets, shape, kept = _box(x, index)
    if not isinstance(source, Shaped):
        if kept:
            raise ParserTypeError("a slice takes a tensor or a tile, and not a scalar; pl.full makes one")
        with t.changed(call="write"):
            memory.set_element(x, offsets, carrying.NO_TASK if source is None else source)
        return x
    if source.rank != x.rank:
        if not len(kept) <= source.rank <= max(len(kept), 2):
            raise ParserTypeError(f"the subscript selects {len(kept)} axes, and the value has {source.rank}")
        first = source.rank - len(kept)
        source = _with_axes(t, source, [first + kept.index(axis) if axis in kept else None for axis in range(x.rank)])
    if any(isinstance(a, int) and isinstance(b, int) and a > b for a, b in zip(shape, source.shape, strict=True)):
        raise ParserTypeError(f"the subscript selects a box of {shape}, and the value has the shape {source.shape}")
    if isinstance(x, Tensor) and isinstance(source, Tile):
        return calls.operate(t, "store", [source, offsets, x], {})
    return calls.operate(t, "assemble", [x, source, offsets], {})


def _box(x: Shaped, index: Any) -> _Box:
    parts = list(index) if isinstance(index, tuple) else [index]
    if len(parts) > x.rank:
        raise rejected(f"{x.name or 'the operand'} has {x.rank} axes, and the subscript has {len(parts)}")
    box = _Box([], [], [])
    for axis, part in enumerate(parts + [slice(None)] * (x.rank - len(parts))):
        if isinstance(part, slice):
            if part.step is not None:
                raise rejected("a subscript cannot have a step")
            first, end = 0 if part.start is None else part.start, x.shape[axis] if part.stop is None else part.stop
            box.kept.append(axis)
        else:
            first, end = part, part + 1
        box.offsets.append(first)
        box.shape.append(scalars.simplified(end - first))
    return box


def _with_axes(t: Translation, x: Shaped, axes: list[int | None]) -> Shaped:
    """None stands for a new axis of 1. Those that are left out have that extent."""
    shape = [1 if axis is None else x.shape[axis] for axis in axes]
    with t.changed(call="slice"):
        if isinstance(x, Tensor) and x.is_global:
            return memory.reshaped(x, shape)
        held = emit.valid_shape(x)
        valid = [1 if axis is None else held[axis] for axis in axes]
        return emit.emit("reshape", x, shape=shape, valid=valid, into=memory.space_of(x))  # type: ignore[no-any-return]
