"""What an annotation does to a value: that of an assignment, and that of a parameter."""

import ast
import dataclasses
import math
from typing import Any

from tileprobe.pl import emit, memory, scalars
from tileprobe.pl.annotations import DynVar, Ptr
from tileprobe.pl.enums import MemorySpace, TensorLayout
from tileprobe.pl.errors import ParserTypeError
from tileprobe.pl.translate import calls, expressions
from tileprobe.pl.translate.state import Translation
from tileprobe.pl.values import Declared, Int, Scalar, Shaped, Tensor, Tile

_IR_SPACES = [MemorySpace[name] for name in ("DDR", "Vec", "Mat", "Left", "Right", "Acc", "Bias")]


def evaluate_as(t: Translation, node: ast.expr, declared: Declared) -> Any:
    value = calls.call(t, node, declared) if isinstance(node, ast.Call) else expressions.evaluate(t, node)
    if isinstance(value, Shaped):
        bind_extents(t, declared.shape, value.shape)
    if not isinstance(value, Tile) or value.name or calls.spelt(node) == "yield_":
        return as_number(value, declared)
    # The valid shape of a new tile stands only here, and so does the empty one of an idle vector lane.
    if is_known(declared.valid) and (calls.spelt(node) in ("create", "create_tile") or declared.valid == [0, 0]):
        with t.changed(call=calls.spelt(node)):
            if declared.shape and len(declared.shape) != value.rank:
                value = memory.reshaped(value, declared.shape)
            cut = emit.emit("view", value, shape=value.shape, offsets=[0] * value.rank, valid=declared.valid)
        value = dataclasses.replace(value, value=cut.value)
    elif _is_binding(t) and declared.valid and is_known(declared.valid) and len(declared.valid) == value.rank:
        with t.changed(call=calls.spelt(node)):
            valid = list(map(scalars.minimum, emit.valid_shape(value), declared.valid))
            cut = emit.emit("view", value, shape=value.shape, offsets=[0] * value.rank, valid=valid)
        notes = {key: (cut.value, fact[1]) if type(fact) is tuple else fact for key, fact in value.notes.items()}
        value = dataclasses.replace(value, value=cut.value, notes=notes)
    value.space = declared.space or value.space
    address = address_of(t, declared)
    place(t, value, address if isinstance(address, int) and address >= 0 else None)
    return value


def _is_binding(t: Translation) -> bool:
    """Whether a tile's valid shape is at most that of its type. Until lanes have a function of their own, the compiler
    gives both one type."""
    return t.is_dump and (t.core.lane is None or bool(t.core.role))


def place(t: Translation, tile: Tile, address: int | None = None) -> None:
    if tile.space in _IR_SPACES:
        t.builder.place(tile.value, _IR_SPACES.index(tile.space), address)


def as_number(value: Any, declared: Declared) -> Any:
    if declared.kind is not Scalar or declared.dtype is None or not scalars.is_number(value):
        return value
    return scalars.cast(value, declared.dtype) if declared.dtype.is_float() else value


def as_parameter(t: Translation, name: str, value: Any, declared: Declared) -> Any:
    if declared.kind in (Tensor, Tile) and not isinstance(value, Shaped):
        raise ParserTypeError(f"`{name}` is a {declared.kind.__name__.lower()}, and is given a scalar")
    if declared.kind is Scalar and isinstance(value, Shaped):
        raise ParserTypeError(f"`{name}` is a scalar, and is given a {type(value).__name__.lower()}")
    if not isinstance(value, Tensor):
        return as_number(value, declared)
    bind_extents(t, declared.shape, value.shape)
    if declared.shape != value.shape and count(declared.shape) == count(value.shape) is not None:
        value = memory.reshaped(value, declared.shape or [])
    if t.is_dump and declared.view.get("layout") in (None, TensorLayout.ND) and count(declared.view.get("stride")):
        value = memory.with_strides(value, declared.view["stride"])
    if declared.valid is not None:
        bind_extents(t, declared.valid, value.valid or value.shape)
        if is_known(declared.valid):
            value = memory.window(value, value.shape, [0] * value.rank, declared.valid)
    if declared.view.get("layout") is not None:
        value = dataclasses.replace(value, notes={"layout": declared.view["layout"]} | value.notes)
    return value


def bind_extents(t: Translation, declared: list[Any] | None, actual: list[Any]) -> None:
    if declared is not None and len(declared) == len(actual):
        for wanted, extent in zip(declared, actual, strict=True):
            if isinstance(wanted, DynVar) and wanted.name:
                t.frame.extents.setdefault(wanted.name, extent)


def bind_dynamic(t: Translation, call: ast.Call, extent: ast.expr) -> None:
    """`x.bind_dynamic(axis, B)`."""
    assert isinstance(call.func, ast.Attribute)
    tensor, axis, wanted = expressions.evaluate_all(t, [call.func.value, call.args[0], extent])
    bind_extents(t, [wanted], [tensor.shape[axis]])
    if isinstance(extent, ast.Name) and isinstance(wanted, DynVar):
        t.frame.variables[extent.id] = tensor.shape[axis]


def is_known(extents: list[Any] | None) -> bool:
    return extents is not None and all(isinstance(extent, int | Scalar) for extent in extents)


def count(shape: list[Any] | None) -> int | None:
    """Of the elements, where the shape is static."""
    return math.prod(shape) if shape is not None and all(isinstance(extent, int) for extent in shape) else None


def address_of(t: Translation, declared: Declared) -> Int | None:
    pointer, offset = (declared.memref.pointer, declared.memref.offset) if declared.memref else (None, None)
    if not isinstance(pointer, Ptr) or not isinstance(offset, int | Scalar):
        return None
    return offset if t.has_absolute_addresses else pointer.base + offset
