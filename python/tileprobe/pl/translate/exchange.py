"""What cores send each other, and where they wait for each other.

A pipe is a queue for each vector lane. A push waits for a free slot, which the other side's `tfree` gives back.
"""

from collections.abc import Hashable
from typing import Any

from tileprobe.pl import emit, memory, scalars
from tileprobe.pl.enums import DataType, MemorySpace
from tileprobe.pl.errors import rejected
from tileprobe.pl.translate import cores, typed
from tileprobe.pl.translate.registry import intrinsic
from tileprobe.pl.translate.state import Task, Translation
from tileprobe.pl.values import Int, Scalar, Shaped

_DEFAULT_SLOTS = 8


@intrinsic("aic_initialize_pipe", "aiv_initialize_pipe")
def _initialize_pipe(t: Translation, *_: Any, slot_num: int | None = None, id: int | None = None, **__: Any) -> None:
    _task(t).slots[id or 0] = slot_num or _DEFAULT_SLOTS


@intrinsic("tpush_to_aiv")
def _push_to_vector(t: Translation, tile: Shaped, *, split: int, lane_stride: Any = None, id: Any = None) -> None:
    split = split if t.core.lanes > 1 else 0
    for lane in _lanes(t):
        _push(t, _half(tile, split, lane, lane_stride), ("to_aiv", id or 0, lane))


@intrinsic("tpush_to_aic")
def _push_to_cube(t: Translation, tile: Shaped, *, split: int, id: Any = None, **_: Any) -> None:
    _push(t, tile, ("to_aic", id or 0, t.core.lane or 0))


@intrinsic("tpop_from_aic")
def _pop_from_cube(
    t: Translation, *, shape: Any = None, dtype: Any = None, id: Any = None, split: int = 0, **_: Any
) -> Shaped:
    shape, dtype, valid = _expected(t, shape, dtype)
    if valid and split and t.core.lane is not None and cores.is_yet_to_be_halved(t, t.frame.function):
        axis, valid = _axis(split), list(valid)
        half = (shape[axis] + 1) // 2
        valid[axis] = scalars.minimum(scalars.maximum(valid[axis] - half * t.core.lane, 0), half)
    tile = _pop(t, ("to_aiv", id or 0, t.core.lane or 0), shape, dtype, MemorySpace.Vec, valid)
    tile.notes["pipe"] = id
    return tile


@intrinsic("tpop_from_aiv")
def _pop_from_vector(t: Translation, *, shape: Any = None, dtype: Any = None, split: int = 0, id: Any = None) -> Shaped:
    shape, dtype, valid = _expected(t, shape, dtype)
    part, split = list(shape), split if t.core.lanes > 1 else 0
    if split:
        part[_axis(split)] = (part[_axis(split)] + 1) // 2
    pipes = [("to_aic", id or 0, lane) for lane in _lanes(t)]
    parts = [_pop(t, pipe, part, dtype, MemorySpace.Mat, None if split else valid) for pipe in pipes]
    tile = _joined(parts, split, shape, MemorySpace.Mat, valid) if split else parts[0]
    tile.notes["pipe"] = id
    return tile


@intrinsic("tfree_to_aic")
def _free_for_cube(t: Translation, tile: Shaped, *, id: Any = None, **_: Any) -> None:
    _signal(t, ("to_aiv", id or tile.notes.get("pipe") or 0, t.core.lane or 0))


@intrinsic("tfree_to_aiv")
def _free_for_vector(t: Translation, tile: Shaped, *, id: Any = None, **_: Any) -> None:
    for lane in _lanes(t):
        _signal(t, ("to_aic", id or tile.notes.get("pipe") or 0, lane))


@intrinsic("aiv_shard")
def _shard(t: Translation, x: Shaped, *, split: int | None = None, lane_stride: Any = None) -> Shaped:
    return _half(x, t.core.split if split is None else split, t.core.lane or 0, lane_stride)


@intrinsic("aic_gather")
def _gather(t: Translation, x: Shaped, *, split: int | None = None, **_: Any) -> Shaped:
    split = t.core.split if split is None else split
    space = MemorySpace.DDR if memory.space_of(x) == MemorySpace.DDR else MemorySpace.Mat
    if not split or t.core.lane is None:
        return emit.emit("bind", x, into=space)  # type: ignore[no-any-return]
    for lane in cores.LANES:
        emit.add("push", [emit.value_of(x)], {"channel": _channel(t, ("gather", t.core.lane, lane))})
    parts = [_pop(t, ("gather", lane, t.core.lane), x.shape, x.dtype, space, None) for lane in cores.LANES]
    shape = list(x.shape)
    shape[_axis(split)] *= 2
    return _joined(parts, split, shape, space, None)


@intrinsic("sync_set")
def _set_event(t: Translation, event_id: Int, *, core_type: str = "", **_: Any) -> None:
    role = _role(t, core_type)
    if role and isinstance(event_id, int) and not (role == "aic" and t.core.lane):
        _signal(t, ("event", event_id, t.core.lane if role == "aiv" else None))


@intrinsic("sync_wait")
def _wait_for_event(t: Translation, event_id: Int, *, core_type: str = "", **_: Any) -> None:
    role = _role(t, core_type)
    if role and isinstance(event_id, int) and (t.core.role or t.core.lane is not None):
        for setter in (_lanes(t) if t.core.role else cores.LANES) if role == "aic" else [None]:
            event = ("event", event_id, setter)
            emit.add("await", [], {"channel": _channel(t, event), "least": _count(t, event)})


@intrinsic("syncall")
def _sync_all(t: Translation, *_: Any, core_type: str = "mix", **__: Any) -> None:
    core = t.core
    members = len(cores.LANES) if core.lane is not None else 1
    if core.role:
        members = {"aic_only": 1, "aiv_only": core.lanes}.get(core_type, 1 + core.lanes)
        if core_type == {"aic": "aiv_only", "aiv": "aic_only"}[core.role]:
            return
    barrier = ("barrier", core_type, members)
    channel = _task(t).channels.setdefault(barrier, len(_task(t).channels))
    emit.add("signal", [], {"channel": channel})
    least = _count(t, barrier) * core.blocks * members
    emit.add("await", [], {"channel": channel, "least": least, "barriers": _count(t, "barriers")})


def _role(t: Translation, core_type: str) -> str:
    """Within one function, the order of the text already is what an event asks for. But in a dump, both lanes may run
    all of that function, and the cube's part with it."""
    return t.core.role or (core_type if t.is_dump else "")


def _task(t: Translation) -> Task:
    if t.task is None:
        raise rejected("this belongs in a device function")
    return t.task


def _lanes(t: Translation) -> tuple[int, ...]:
    return cores.LANES[: t.core.lanes or 1]


def _block(t: Translation) -> int | None:
    """Blocks that run one after the other can share their channels."""
    return t.core.block if isinstance(t.core.block, int) else None


def _channel(t: Translation, key: Hashable) -> int:
    channels = _task(t).channels
    return channels.setdefault((_block(t), key), len(channels))


def _count(t: Translation, key: Hashable) -> Scalar:
    """Counts one more for this core, and gives how many that makes."""
    task, own = _task(t), (_block(t), t.core.role, t.core.lane, key)
    if own not in task.counters:
        with t.inside(task.prologue):
            task.counters[own] = emit.add("scalar", [], {"value": 0})[0]
    count = scalars.of_symbol(task.counters[own])
    emit.add("set_scalar", [task.counters[own]], {"value": count + 1})
    return count


def _signal(t: Translation, key: Hashable) -> None:
    emit.add("signal", [], {"channel": _channel(t, key)})


def _push(t: Translation, tile: Shaped, pipe: tuple[str, int, int]) -> None:
    slots = _task(t).slots.get(pipe[1], _DEFAULT_SLOTS)
    emit.add("await", [], {"channel": _channel(t, pipe), "least": _count(t, pipe) - slots})
    emit.add("push", [emit.value_of(tile)], {"channel": _channel(t, pipe)})


def _pop(t: Translation, pipe: Hashable, shape: Any, dtype: DataType, space: MemorySpace, valid: Any) -> Shaped:
    return emit.emit("pop", channel=_channel(t, pipe), shape=shape, dtype=dtype, valid=valid, into=space)  # type: ignore[no-any-return]


def _expected(t: Translation, shape: Any, dtype: Any) -> tuple[list[Int], DataType, list[Int] | None]:
    declared = t.declared
    shape, dtype = shape or (declared and declared.shape), dtype or (declared and declared.dtype)
    if not shape or not dtype:
        raise rejected("it needs the tile's type: annotate the assignment, or give shape= and dtype=")
    return shape, dtype, declared.valid if declared and typed.is_known(declared.valid) else None


def _axis(split: int) -> int:
    """3 and 4 are 1 and 2 for odd extents."""
    return -2 if split % 2 else -1


def _half(x: Shaped, split: int, lane: int, stride: Int | None) -> Shaped:
    space = MemorySpace.DDR if memory.space_of(x) == MemorySpace.DDR else MemorySpace.Vec
    if not split:
        return emit.emit("bind", x, into=space)  # type: ignore[no-any-return]
    axis, shape, valid = _axis(split), list(x.shape), emit.valid_shape(x)
    offsets: list[Int] = [0] * x.rank
    shape[axis] = (shape[axis] + 1) // 2
    step = shape[axis] if stride is None else stride
    offsets[axis] = step * lane
    valid[axis] = scalars.minimum(valid[axis] - offsets[axis], step)
    return emit.emit("view", x, shape=shape, offsets=offsets, valid=valid, into=space)  # type: ignore[no-any-return]


def _joined(parts: list[Shaped], split: int, shape: list[Int], space: MemorySpace, valid: Any) -> Shaped:
    axis, whole = _axis(split), emit.emit("declare", dtype=parts[0].dtype, shape=shape, into=space)
    held = emit.valid_shape(parts[0])
    offsets: list[Int] = [0] * len(shape)
    for lane, part in enumerate(parts):
        offsets[axis] = part.shape[axis] * lane
        memory.write_box(whole, part, offsets)
        if lane:
            rest = emit.valid_shape(part)[axis]
            held[axis] = scalars.maximum(held[axis], (offsets[axis] + rest) * scalars.binary("gt", rest, 0))
    return emit.emit("view", whole, shape=shape, offsets=[0] * len(shape), valid=valid or held, into=space)  # type: ignore[no-any-return]
