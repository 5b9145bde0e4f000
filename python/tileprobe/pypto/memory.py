"""Reading and writing boxes of tensors, and giving them other shapes."""

import math
from collections.abc import Sequence
from typing import Any

from tileprobe.pypto.capture import recording, values
from tileprobe.pypto.capture.emit import emit, emit_scalar, operator, write
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import DEPENDENCY_CYCLE, DYNAMIC_OPERAND, UNKNOWN, WRONG_TYPE, rejected
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt, integers
from tileprobe.pypto.tensor import Tensor

__all__ = ["assemble", "atomic_add", "clone", "reshape", "unsqueeze", "view"]

Sizes = Sequence[SymInt]


@operator(dynamic=True, tiled=False)
def view(
    input: Tensor,
    shape: Sizes | None = None,
    offsets: Sizes | None = None,
    *,
    valid_shape: Sizes | None = None,
    dtype: DataType | None = None,
) -> Tensor:
    """A box of `input`, or with `dtype` its bytes as another type."""
    source = values.binding_of(input).shape
    if dtype is not None:
        return emit("bitcast", input, dtype=dtype)
    if shape is None or offsets is None:
        raise rejected(WRONG_TYPE, "view needs a shape and offsets, or a dtype")
    sizes = _static(_one_for_each_axis(input, shape, "view's shape"), "view")
    starts = _one_for_each_axis(input, offsets, "view's offsets")
    valid = None if valid_shape is None else _one_for_each_axis(input, valid_shape, "view's valid_shape")
    for axis, (wanted, size) in enumerate(zip(valid or (), source, strict=False)):
        if isinstance(wanted, int) and isinstance(size, int) and wanted > size:
            raise rejected(UNKNOWN, f"view: valid_shape[{axis}] is {wanted}, but the tensor's size there is {size}")
    result = emit("view", input, shape=sizes, offsets=starts, valid=valid)
    values.binding_of(result).valid = valid
    if values.binding_of(input).is_memory:
        values.binding_of(result).cut_from = input, starts
    return _in_format_of(input, result)


@operator(dynamic=True, tiled=False)
def assemble(*arguments: Any, parallel: bool = False) -> None:
    """`assemble(src, offsets, dst)`, or `assemble([(src, offsets), ...], dst)`."""
    if len(arguments) == 2 and isinstance(arguments[0], Sequence):
        for source, offsets in arguments[0]:
            _store("assemble", source, offsets, arguments[1], parallel=parallel or None)
    elif len(arguments) == 3:
        source, offsets, target = arguments
        _store("assemble", source, offsets, target, parallel=parallel or None)
        _refuse_cycle(source, target)
    else:
        raise rejected(WRONG_TYPE, "assemble takes (src, offsets, dst), or a list of (src, offsets) and dst")


@operator(dynamic=True, tiled=False)
def atomic_add(src: Tensor, offsets: Sizes, dst: Tensor) -> None:
    _store("atomic_add", src, offsets, dst, atomic=True)


@operator(dynamic=True, tiled=False)
def reshape(input: Tensor, shape: Sizes, *, valid_shape: Sizes | None = None, inplace: bool = False) -> Tensor:
    """All of the result is valid, unless `valid_shape` says otherwise. With `inplace` it is the same memory."""
    values.binding_of(input)
    sizes = integers(shape, "reshape's shape")
    if inplace:
        if valid_shape is not None:
            raise rejected(UNKNOWN, "reshape takes `inplace=True` or `valid_shape`, not both")
        return _alias(input, sizes)
    if input.is_dynamic:
        raise rejected(DYNAMIC_OPERAND, "reshape of a tensor with a dynamic axis needs `inplace=True`")
    valid = integers(valid_shape, "reshape's valid_shape") if valid_shape else None
    if any(isinstance(size, int) and size == -1 for size in valid or ()):
        raise rejected(UNKNOWN, "reshape's valid_shape cannot hold -1")
    new_shape = _inferred(_static(sizes, "reshape without `inplace=True`"), input.shape)
    return _in_format_of(input, emit("reshape", input, shape=new_shape, valid=valid))


@operator(tiled=False)
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    shape, valid = input.shape, valid_shape_of(input)
    if not -len(shape) - 1 <= dim <= len(shape):
        raise rejected(UNKNOWN, f"unsqueeze: a tensor of {len(shape)} axes has no place {dim}")
    axis = dim % (len(shape) + 1)
    return reshape(input, [*shape[:axis], 1, *shape[axis:]], valid_shape=[*valid[:axis], 1, *valid[axis:]])


@operator
def clone(input: Tensor) -> Tensor:
    return _in_format_of(input, emit("clone", input))


def valid_shape_of(tensor: Tensor) -> list[SymInt]:
    if recording.active() is None or values.binding_of(tensor).position is not None:
        return [SymbolicScalar(size) for size in tensor.shape]
    return [emit_scalar("valid_size", tensor, axis=axis) for axis in range(tensor.dim)]


def _alias(input: Tensor, sizes: list[SymInt]) -> Tensor:
    if not input.is_dynamic and all(isinstance(size, int) for size in sizes):
        sizes = list(_inferred(_static(sizes, "reshape"), input.shape))
    result = emit("alias", input, shape=sizes)
    binding = values.binding_of(result)
    binding.shape, binding.is_memory = sizes, True
    values.binding_of(input).is_memory = True
    return _in_format_of(input, result)


def _store(call: str, source: Tensor, offsets: Sizes, target: Tensor, **attributes: object) -> None:
    for tensor in (source, target):
        values.binding_of(tensor)
    if source.dim != target.dim:
        raise rejected(UNKNOWN, f"{call}: the source has {source.dim} axes, but the target has {target.dim}")
    if source.dtype is not target.dtype:
        raise rejected(UNKNOWN, f"{call}: the source is {source.dtype.name}, but the target is {target.dtype.name}")
    if source.is_dynamic:
        raise rejected(DYNAMIC_OPERAND, f"{call}: the source has a dynamic axis; cut a static piece with `view` first")
    write("assemble", target, source, offsets=_one_for_each_axis(target, offsets, f"{call}'s offsets"), **attributes)


def _refuse_cycle(source: Tensor, target: Tensor) -> None:
    """The vendor's graph has one node for a tensor, however many boxes of it are read and written."""
    graph = recording.current()
    if graph.allows_cycles:
        return
    goal = values.binding_of(target).value
    pending, seen = [values.binding_of(source).value], set()
    while pending:
        value = pending.pop()
        if value == goal:
            raise rejected(
                DEPENDENCY_CYCLE,
                f"cycle detected: what is assembled into {target.name or 'a tensor'} is computed from that tensor; "
                "read it in one loop and write it in another",
            )
        if value > goal and value not in seen:  # What was made before the target cannot depend on it.
            seen.add(value)
            pending += graph.operands.get(value, ())


def _one_for_each_axis(tensor: Tensor, sizes: Sizes, what: str) -> list[SymInt]:
    found = integers(sizes, what)
    if len(found) != tensor.dim:
        raise rejected(UNKNOWN, f"{what} has {len(found)} entries, but the tensor has {tensor.dim} axes")
    return found


def _static(sizes: Sizes, call: str) -> list[int]:
    known = [size for size in sizes if isinstance(size, int)]
    if len(known) < len(sizes):
        raise rejected(WRONG_TYPE, f"{call} needs a shape of constants, not one that is known only at run time")
    return known


def _inferred(sizes: list[int], old: list[int]) -> list[int]:
    """With a number in place of -1."""
    count, known = math.prod(old), math.prod(size for size in sizes if size != -1)
    shape = [count // max(known, 1) if size == -1 else size for size in sizes]
    if sizes.count(-1) > 1 or min(sizes, default=0) < -1 or math.prod(shape) != count:
        raise rejected(UNKNOWN, f"reshape: a tensor of shape {old} cannot become {sizes}")
    return shape


def _in_format_of(source: Tensor, result: Tensor) -> Tensor:
    result.explicit_format = source.explicit_format
    return result
