"""Parts of tensors and tiles. In orchestration a part of a tensor is a window: it moves no data, and a task that
writes it writes the whole. On the device it is a copy."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any

from tileprobe.pl import building, scalars
from tileprobe.pl.emit import add, constant, emit, value_of, write
from tileprobe.pl.enums import DataType, MemorySpace
from tileprobe.pl.errors import rejected
from tileprobe.pl.values import Int, Number, Scalar, Shaped, Tensor, Tile


def space_of(x: Shaped) -> MemorySpace:
    return x.space if isinstance(x, Tile) else MemorySpace.DDR


def created(shape: Sequence[Int], dtype: DataType, value: Number | None = None) -> Tensor:
    """`create_tensor`, or with a value `full`."""
    made: Tensor = emit("declare" if value is None else "full", dtype=dtype, shape=shape, value=value)
    made.is_global = not building.current().on_device
    return made


def part(x: Shaped, shape: Sequence[Int], offsets: Sequence[Int], valid: Sequence[Int] | None = None) -> Shaped:
    """`slice`: a window or a copy, in the memory of `x`."""
    if isinstance(x, Tensor) and not building.current().on_device:
        return window(x, shape, offsets, valid)
    return read_box(x, shape, offsets, valid, space_of(x))  # type: ignore[no-any-return]


def reshaped(x: Shaped, shape: Sequence[Int]) -> Shaped:
    """`reshape`. That of a tensor in global memory is the same memory, and any other is a copy."""
    if not isinstance(x, Tensor) or not x.is_global:
        return emit("reshape", x, shape=shape, into=space_of(x))  # type: ignore[no-any-return]
    if x.parent is None:
        alias: Tensor = emit("alias", x, shape=shape)
        return dataclasses.replace(alias, is_global=True, name=x.name)
    whole = x if x.offsets is not None else x.parent
    return Tensor(x.dtype, list(shape), x.value, x.name, is_global=True, parent=whole)


def with_strides(x: Tensor, strides: Sequence[int]) -> Tensor:
    """What a core finds from the start of a window on, if it steps by these. A whole tensor stays as it is: the
    compiler gives it the strides of the window that a later pass will make of it."""
    if x.parent is None or x.offsets is None:
        return x
    whole = x.parent
    extents = [extent for extent in whole.shape if isinstance(extent, int)]
    if whole.parent is not None or whole.notes or not len(extents) == whole.rank == len(strides):
        return x
    own = [math.prod(extents[axis + 1 :]) for axis in range(x.rank)]
    if all(extent == 1 or step == stride for extent, step, stride in zip(x.shape, own, strides, strict=True)):
        return x
    spans = [math.prod(extents), *strides]
    if strides[-1] != 1 or any(outer % inner for outer, inner in itertools.pairwise(spans)):
        raise rejected(f"`{x.name}` has the strides {own}, and is declared with {list(strides)}")
    start: Any = sum(offset * step for offset, step in zip(x.offsets, own, strict=True))
    seen: Any = reshaped(whole, [outer // inner for outer, inner in itertools.pairwise(spans)])
    return window(seen, x.shape, [start % outer // inner for outer, inner in itertools.pairwise(spans)], x.valid)


def read_box(
    x: Shaped,
    shape: Sequence[Int],
    offsets: Sequence[Int],
    valid: Sequence[Int] | None,
    into: MemorySpace,
    **hints: Any,
) -> Any:
    """`load`: a copy of a box. Without `valid`, as much of it is valid as `x` holds."""
    if isinstance(x, Tensor) and x.parent is not None:
        box = window(x, shape, offsets, valid)
        if (direct := _in_root(box)) is not None:
            found = emit(
                "view", _root(x), shape=direct.shape, offsets=direct.offsets, valid=direct.valid, into=into, **hints
            )
            return found if direct is box else emit("reshape", found, shape=shape, valid=box.valid, into=into)
    return emit("view", x, shape=shape, offsets=offsets, valid=valid, into=into, **hints)


def write_box(target: Shaped, source: Shaped, offsets: Sequence[Int], atomic: bool = False, **hints: Any) -> None:
    """`store` and `assemble`: writes or adds the valid box of `source`, which has the target's rank and dtype."""
    if isinstance(target, Tensor) and target.parent is not None:
        direct = _in_root(window(target, source.shape, offsets, None))
        if direct is not None and direct.offsets is not None:
            if direct.rank != source.rank or not all(map(scalars.same, direct.shape, source.shape)):
                value = value_of(source)
                held = [scalars.of_symbol(add("valid_size", [value], {"axis": axis})[0]) for axis in range(source.rank)]
                source = emit("reshape", source, shape=direct.shape, valid=_spread(held, target, 1))
            target, offsets = _root(target), direct.offsets
    write("assemble", target, source, offsets=offsets, atomic=1 if atomic else None, **hints)


def element(x: Shaped, index: Sequence[Int]) -> Scalar:
    """`read`."""
    _require_rank(x, index)
    if not x.dtype.is_float() and (not isinstance(x, Tensor) or x.parent is None):
        return scalars.of_symbol(add("element", [x.value], {"index": index})[0], x.dtype)
    one = read_box(x, [1] * x.rank, index, [1] * x.rank, MemorySpace.DDR)
    return scalars.of_tensor(emit("reshape", one, shape=[]).value, x.dtype)


def set_element(x: Shaped, index: Sequence[Int], number: Number) -> None:
    """`write`."""
    _require_rank(x, index)
    write_box(x, emit("reshape", constant(number, x.dtype), shape=[1] * x.rank), index)


def _require_rank(x: Shaped, *lists: Sequence[Int] | None) -> None:
    for given in lists:
        if given is not None and len(given) != x.rank:
            raise rejected(f"{x.name or 'the operand'} has {x.rank} axes, but {len(given)} are given")


def _root(x: Tensor) -> Tensor:
    return _root(x.parent) if x.parent else x


def window(x: Tensor, shape: Sequence[Int], offsets: Sequence[Int], valid: Sequence[Int] | None) -> Tensor:
    _require_rank(x, shape, offsets, valid)
    if valid is None and x.valid is not None:
        rests = (scalars.maximum(held - offset, 0) for held, offset in zip(x.valid, offsets, strict=True))
        valid = list(map(scalars.minimum, shape, rests))
    parent = x
    if x.parent is not None and x.offsets is not None:
        parent, offsets = x.parent, [outer + inner for outer, inner in zip(x.offsets, offsets, strict=True)]
    held = None if valid is None else list(valid)
    return Tensor(x.dtype, list(shape), x.value, x.name, dict(x.notes), x.is_global, parent, list(offsets), held)


def _in_root(box: Tensor) -> Tensor | None:
    """The same box as a window of the root, unless a reshape between them has merged or split axes."""
    seen = box.parent
    assert seen is not None and box.offsets is not None
    if seen.parent is None:
        return box
    shape, offsets = _spread(box.shape, seen, 1), _spread(box.offsets, seen, 0)
    if shape is None or offsets is None:
        return None
    return _in_root(window(seen.parent, shape, offsets, box.valid and _spread(box.valid, seen, 1)))


def _spread(items: Sequence[Int], seen: Tensor, filler: int) -> list[Int] | None:
    """One for each axis of `seen`, as one for each axis of what it reshapes, if the two differ only by axes of 1."""
    if seen.parent is None:
        return list(items)
    if seen.offsets is not None:
        return _spread(items, seen.parent, filler)
    kept = [(extent, item) for extent, item in zip(seen.shape, items, strict=True) if extent != 1]
    wanted = [extent for extent in seen.parent.shape if extent != 1]
    if len(kept) != len(wanted) or not all(scalars.same(a, b) for (a, _), b in zip(kept, wanted, strict=True)):
        return None
    rest = (item for _, item in kept)
    return [filler if extent == 1 else next(rest) for extent in seen.parent.shape]
