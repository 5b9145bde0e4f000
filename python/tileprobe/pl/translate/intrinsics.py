"""The calls that are about the program, and not about a tensor's elements. Each has one meaning at every level."""

import struct
from typing import Any

from tileprobe.pl import emit, memory, scalars
from tileprobe.pl.annotations import Ptr
from tileprobe.pl.enums import DataType, MemorySpace
from tileprobe.pl.errors import ParserError, ParserSyntaxError, rejected
from tileprobe.pl.translate import carrying, cores, scopes
from tileprobe.pl.translate.registry import INTRINSICS, intrinsic
from tileprobe.pl.translate.state import Translation
from tileprobe.pl.values import Array, Int, Number, Scalar, Shaped

_ALIGNMENT = 32


@intrinsic("func_attr", "set_ffts", "cacheinvalid", "fence", "bar_v", "bar_m", "bar_all", "sync_src", "sync_dst")
@intrinsic("cross_core_slot", "prefetch.make_context", "prefetch.async_prefetch", "prefetch.session")
def _changes_no_value(t: Translation, *_: Any, **__: Any) -> None:
    """Caches are coherent here, and a core's pipes keep the order of the text."""


INTRINSICS |= {
    "yield_": lambda t, *values: values[0] if len(values) == 1 else values,
    "split": lambda t, mode, **_: mode,
    "prefetch.wait": lambda t, *_: True,
    "reserve_buffer": lambda t, *, name, size, base=0: max(base, 0),
    "import_peer_buffer": lambda t, **_: 0,
    "get_block_idx": lambda t: t.core.block,
    "get_block_num": lambda t: t.core.blocks,
    "get_subblock_idx": lambda t: t.core.lane or 0,
    "available_aiv_count": lambda t: cores.vector_cores(t),
    "available_cluster_count": lambda t: cores.vector_cores(t) // len(cores.LANES),
    "task_invalid": lambda t: carrying.NO_TASK,
    "task_is_valid": lambda t, task: task is not None and scalars.binary("ge", task, 0),
    "no_dep": lambda t, tensor: tensor,
    "array.get_element": lambda t, array, index: memory.element(array, [index]),
}


@intrinsic("const")
def _const(t: Translation, value: Number, dtype: DataType) -> Number:
    if dtype == DataType.FP16 and isinstance(value, int | float) and abs(value) < 65520:
        return float(struct.unpack("e", struct.pack("e", value))[0])
    return scalars.cast(value, dtype)


@intrinsic("static_print")
def _static_print(t: Translation, *values: Any) -> None:
    def spell(value: Any) -> str:
        if isinstance(value, Shaped):
            shape = ", ".join(str(extent) if isinstance(extent, int) else "?" for extent in value.shape)
            return f"{value.name}: pl.{type(value).__name__}[[{shape}], pl.{value.dtype.name}]"
        return f"pl.Scalar[pl.{value.dtype.name}]" if isinstance(value, Scalar) else str(value)

    print(f"static_print [{t.lines[-1][0]}:{t.lines[-1][1]}]:", *map(spell, values))


@intrinsic("static_assert")
def _static_assert(t: Translation, condition: Any, msg: str = "") -> None:
    if not condition:
        raise ParserError(f"static_assert failed{': ' if msg else ''}{msg}")


@intrinsic("dump_tag")
def _dump_tag(t: Translation, tensor: Shaped) -> Shaped:
    if t.on_device:
        raise ParserSyntaxError("pl.dump_tag belongs in orchestration, and not in a device function")
    t.dump_marks.append(tensor)
    return tensor


@intrinsic("task_dummy")
def _join(t: Translation, *, deps: Any = ()) -> Int:
    return scopes.dispatch(t, scopes.Dispatch(deps=deps, is_numbered=True), lambda: None)


@intrinsic("alloc")
def _allocate(t: Translation, space: MemorySpace, size: int, *_: Any, **__: Any) -> Ptr:
    base = t.allocated.get(space, 0)
    t.allocated[space] = base + (size + _ALIGNMENT - 1) // _ALIGNMENT * _ALIGNMENT
    return Ptr(space, base)


@intrinsic("array.create")
def _create_array(t: Translation, extent: int, dtype: DataType) -> Array:
    if not isinstance(extent, int) or extent <= 0 or dtype.is_float():
        raise rejected("an array has a constant, positive extent, and holds integers or task ids")
    start = carrying.NO_TASK if dtype == DataType.TASK_ID else 0
    return Array(dtype, [extent], emit.emit("full", dtype=dtype, shape=[extent], value=start).value)


@intrinsic("array.update_element")
def _update_element(t: Translation, array: Array, index: Int, value: Int | None) -> Array:
    memory.set_element(array, [index], carrying.NO_TASK if value is None else value)
    return array
