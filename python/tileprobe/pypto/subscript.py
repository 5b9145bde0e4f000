"""What `x[key]` and `x[key] = value` mean."""

from typing import Any

import tileprobe.pypto as pypto
from tileprobe.pypto.capture import values
from tileprobe.pypto.capture.emit import emit_scalar, operator, write
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import OUT_OF_RANGE, WRONG_CALL, WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.memory import assemble, reshape, view
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt, folded, is_integer
from tileprobe.pypto.tensor import Tensor

_slice = operator(dynamic=True, tiled=False, spelt="slice")(view)
_assign = operator(dynamic=True, tiled=False, spelt="assignment")(assemble)


def read(tensor: Tensor, key: Any) -> Tensor | SymbolicScalar:
    if _is_whole(key):
        return tensor
    if _is_indirect(key):
        return pypto.gather(tensor, key.start, key.stop)
    parts = _one_for_each_axis(tensor, key)
    if not any(isinstance(part, slice) for part in parts):
        is_parameter = values.binding_of(tensor).position is not None
        if not (tensor.dtype is DataType.DT_INT32 or (is_parameter and not tensor.dtype.is_float)):
            raise rejected(WRONG_TYPE, f"an element of {tensor.dtype.name} cannot be read as a scalar; DT_INT32 can")
        return emit_scalar("element", tensor, index=parts)
    offsets, sizes = zip(*map(_span, parts, tensor.shape), strict=True)
    box = _slice(tensor, sizes, offsets)
    kept = [size for size, part in zip(sizes, parts, strict=True) if isinstance(part, slice)]
    return box if len(kept) == len(sizes) else reshape(box, kept)


def store(tensor: Tensor, key: Any, value: Any) -> None:
    if _is_whole(key):
        return tensor.move(value)
    if _is_indirect(key):
        pypto.scatter_(tensor, key.start, key.stop, value)
        return None
    parts = _one_for_each_axis(tensor, key)
    slices = sum(isinstance(part, slice) for part in parts)
    if not slices:
        if not is_integer(value):
            raise rejected(WRONG_VALUE, f"an element takes an int or a SymbolicScalar, not a {type(value).__name__}")
        if tensor.dtype is not DataType.DT_INT32:
            raise rejected(WRONG_TYPE, f"an element of {tensor.dtype.name} cannot be assigned; DT_INT32 can")
        return write("set_element", tensor, index=parts, value=value)
    if not isinstance(value, Tensor):
        raise rejected(WRONG_TYPE, f"a slice takes a pypto.Tensor, not a {type(value).__name__}")
    if slices < len(parts):
        if slices != value.dim:
            raise rejected(WRONG_VALUE, f"the target has {slices} sliced axes, but the value has {value.dim}")
        sizes = iter(value.shape)
        value = reshape(value, [next(sizes) if isinstance(part, slice) else 1 for part in parts])
    return _assign(value, list(map(_target_offset, parts, tensor.shape)), tensor)


def _is_whole(key: object) -> bool:
    if isinstance(key, slice):
        return key.start is None and key.stop is None and key.step is None
    return isinstance(key, tuple) and all(map(_is_whole, key))


def _is_indirect(key: object) -> bool:
    """`x[axis:indices]`."""
    if not (isinstance(key, slice) and isinstance(key.stop, Tensor)):
        return False
    if not isinstance(key.start, int):
        raise rejected(WRONG_TYPE, f"in x[axis:indices] the axis must be an int, not a {type(key.start).__name__}")
    return True


def _one_for_each_axis(tensor: Tensor, key: object) -> list[Any]:
    """Without `...`, and with negative numbers counted from the end."""
    if isinstance(key, list):
        raise rejected(WRONG_CALL, "a list cannot index a tensor")
    parts = list(key) if isinstance(key, tuple) else [key]
    gaps = [at for at, part in enumerate(parts) if part is ...]
    if len(gaps) > 1:
        raise rejected(WRONG_VALUE, "an index can hold only one `...`")
    given = len(parts) - len(gaps)
    if given > tensor.dim:
        raise rejected(OUT_OF_RANGE, f"too many indices: {given} for a tensor of {tensor.dim} axes")
    gap = gaps[0] if gaps else len(parts)
    parts[gap : gap + 1] = [slice(None)] * (tensor.dim - given)
    return list(map(_from_the_start, parts, tensor.shape))


def _from_the_start(part: Any, size: SymInt) -> Any:
    if isinstance(part, slice):
        if part.step is not None and not (is_integer(part.step) and folded(part.step == 1) in (True, 1)):
            raise rejected(WRONG_VALUE, "a slice's step must be 1")
        return slice(*(None if end is None else _from_the_start(end, size) for end in (part.start, part.stop)))
    if not is_integer(part):
        raise rejected(WRONG_VALUE, f"an index is an int, a SymbolicScalar or a slice, not a {type(part).__name__}")
    return part if isinstance(part, SymbolicScalar) or part >= 0 else size + int(part)


def _span(part: Any, size: SymInt) -> tuple[SymInt, int]:
    if not isinstance(part, slice):
        return part, 1
    start = 0 if part.start is None else part.start
    length = folded((size if part.stop is None else part.stop) - start)
    if isinstance(length, SymbolicScalar):
        raise rejected(WRONG_VALUE, "a slice's length must be a constant; use `view` with `valid_shape` for a tail")
    return start, length


def _target_offset(part: Any, size: SymInt) -> Any:
    """The value decides the extent, so a stop counts only where there is no start."""
    if not isinstance(part, slice):
        return part
    if part.start is not None:
        return part.start
    return 0 if part.stop is None else part.stop - size
