"""Ties the user's Tensor objects to values of the graph."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from tileprobe.pypto.capture import recording
from tileprobe.pypto.capture.recording import Block, Recording
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import WRONG_TYPE, WRONG_VALUE, rejected, unsupported
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt, expr_of
from tileprobe.pypto.tensor import Tensor, is_open

_DTYPES = {dtype.core: dtype for dtype in DataType}


@dataclasses.dataclass(eq=False, slots=True)
class Binding:
    graph: Recording
    value: int
    block: Block  # Where the value is defined.
    shape: list[SymInt]
    position: int | None = None  # Among the parameters.
    is_memory: bool = False  # A parameter or an alias: what is assigned to it must be written through.
    is_written: bool = False
    is_carried: bool = False  # It takes a variable from one iteration of a loop to the next.
    is_narrowed: bool = False  # Memory of dynamic shape that was assigned a static tensor, and reads as that.
    cut_from: tuple[Tensor, list[SymInt]] | None = None  # For a view of memory: that memory, and the offsets.
    valid: list[SymInt] | None = None  # As a view was told it.


def core_name(dtype: DataType) -> str:
    if not dtype.is_simulated:
        raise unsupported(f"pypto.{dtype.name}")
    return "int4" if dtype.is_fp4 else dtype.core  # The graph only moves their codes.


def tensor_for(value: int) -> Tensor:
    graph = recording.current()
    dtype, extents = graph.builder.type(value)
    return Tensor.bound(_DTYPES[dtype], Binding(graph, value, graph.block, _sizes(value, extents, graph.block)))


def another_name(tensor: Tensor) -> Tensor:
    """A new value with the same contents."""
    graph, old = recording.current(), binding_of(tensor)
    source = to_read(tensor)
    (value,), _ = graph.add("bind", [source], {})
    graph.operands[value] = [source]
    return Tensor.bound(tensor.dtype, Binding(graph, value, graph.block, old.shape))


def bind_parameters(tensors: Sequence[Tensor], site: int) -> None:
    graph = recording.current()
    for position, tensor in enumerate(tensors):
        extents = _extents(tensor.declared_shape)
        value = graph.builder.parameter(core_name(tensor.dtype), extents, tensor.name or f"argument {position + 1}")
        if tensor.binding and tensor.binding.graph is graph:
            continue  # It is passed twice.
        shape = _sizes(value, extents, graph.prologue, site)
        tensor.binding = Binding(graph, value, graph.body, shape, position, is_memory=True)
        for declared, size in zip(tensor.declared_shape, shape, strict=True):
            if isinstance(declared, SymbolicScalar) and declared.name:
                graph.named_sizes.setdefault(declared.name, expr_of(size))


def declare(dtype: DataType, shape: Sequence[SymInt], name: str, block: Block, place: int) -> Binding:
    graph = recording.current()
    if any(is_open(size) for size in shape):
        raise rejected(WRONG_VALUE, f"only a parameter can have the shape {list(shape)}")
    attributes = {"dtype": core_name(dtype), "shape": [expr_of(size) for size in shape]}
    (value,), _ = graph.add_at(block, place, "declare", [], attributes, graph.site("tensor"))
    if name:
        graph.builder.name(value, name)
    return Binding(graph, value, block, list(shape))


def binding_of(tensor: Tensor) -> Binding:
    """A tensor that was made outside the kernel, and is no parameter, is declared at the kernel's start."""
    graph = recording.current()
    if not isinstance(tensor, Tensor):
        raise rejected(WRONG_TYPE, f"{graph.call or 'this'} needs a pypto.Tensor, not a {type(tensor).__name__}")
    if tensor.binding is None or tensor.binding.graph is not graph:
        if not tensor.dim:
            raise rejected(WRONG_VALUE, f"{tensor.name or 'a tensor'} has no shape, and nothing was assigned to it")
        tensor.binding = declare(tensor.dtype, tensor.shape, tensor.name, graph.prologue, graph.prologue.id)
        tensor.binding.block = graph.body
    return tensor.binding


def to_read(tensor: Tensor) -> int:
    """The value that an operation reads."""
    binding = binding_of(tensor)
    if not binding.is_narrowed:
        return binding.value
    return binding.graph.add("view", [binding.value], {"shape": binding.shape, "offsets": [0] * tensor.dim})[0][0]


def same_type(first: Tensor, second: Tensor) -> bool:
    return first.dtype is second.dtype and _extents(first.shape) == _extents(second.shape)


def can_merge(tensors: Sequence[Any]) -> bool:
    """Whether they are tensors of one type, for each of which a copy would serve as well."""
    return all(
        isinstance(tensor, Tensor)
        and tensor.dim
        and not (tensor.is_dynamic or binding_of(tensor).is_memory)
        and same_type(tensor, tensors[0])
        for tensor in tensors
    )


def merged(ends: Sequence[tuple[Block, Tensor]], name: str) -> Tensor:
    """One tensor for those of several blocks, all within the loop or branch that has just ended."""
    graph = recording.current()
    block, first = ends[0]
    result = declare(first.dtype, first.shape, name, *_place_before(graph.block, block))
    for block, tensor in ends:
        graph.add_at(block, block.id, "move", [result.value, binding_of(tensor).value], {})
    return Tensor.bound(first.dtype, result)


def assign(target: Tensor, source: Tensor) -> None:
    """`target[:] = source`. Within the target's own block it only takes a new value; elsewhere its value changes."""
    graph = recording.current()
    old = target.binding if target.binding and target.binding.graph is graph else None
    if old is binding_of(source):
        return
    if old is None or not _is_written_through(old, target, source):
        home = old.block if old else _home_of(target)
        if home is graph.block and not (old and old.is_carried):
            target.rebind(source.dtype, binding_of(another_name(source)))
            return
        if old is None or not same_type(target, source):
            if source.is_dynamic:  # Its sizes may not be known before this block.
                target.rebind(source.dtype, binding_of(another_name(source)))
                return
            old = declare(source.dtype, source.shape, target.name, *_place_before(home, graph.block))
            target.rebind(source.dtype, old)
    graph.add("move", [old.value, to_read(source)], {})
    graph.operands.pop(old.value, None)
    old.is_written = True
    if target.is_dynamic and not source.is_dynamic and target.dim == source.dim:
        old.shape, old.is_narrowed = source.shape, True


def _is_written_through(old: Binding, target: Tensor, source: Tensor) -> bool:
    """An alias that is given something of another type becomes a tensor of its own."""
    return old.position is not None or (old.is_memory and (target.is_dynamic or same_type(target, source)))


def _home_of(tensor: Tensor) -> Block:
    body = recording.current().body
    return tensor.home if tensor.home and tensor.home.lineage()[0] is body else body


def _place_before(home: Block, here: Block) -> tuple[Block, int]:
    """Just before the outermost loop or branch that holds `here` but not `home`."""
    outer = home.lineage()
    for block in here.lineage():
        if block not in outer and block.parent:
            return block.parent, block.before
    return here, here.id


def _extents(shape: Sequence[object]) -> list[int]:
    return [size if isinstance(size, int) else -1 for size in shape]


def _sizes(value: int, extents: list[int], block: Block, site: int | None = None) -> list[SymInt]:
    """Each dynamic size is asked for once, so that differences of them simplify."""
    add = recording.current().add_at
    return [
        size
        if size >= 0
        else SymbolicScalar.of_value(add(block, block.id, "size", [value], {"axis": axis}, site)[0][0])
        for axis, size in enumerate(extents)
    ]
