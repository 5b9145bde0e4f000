"""A kernel's parameters, and the checks of a call against them."""

import dataclasses
import inspect
from collections.abc import Hashable, Mapping
from types import FunctionType
from typing import Any

from tileprobe.pypto import converter
from tileprobe.pypto.enums import DataType, StatusType, TileOpFormat
from tileprobe.pypto.error import WRONG_CALL, WRONG_VALUE, rejected
from tileprobe.pypto.symbolic_scalar import SymbolicScalar
from tileprobe.pypto.tensor import Tensor


@dataclasses.dataclass(frozen=True)
class TensorType:
    """Of one parameter in one capture. A dynamic axis is -1, or the name that the annotation gives it."""

    name: str
    shape: tuple[int | str, ...]
    dtype: DataType
    format: TileOpFormat

    def placeholder(self) -> Tensor:
        shape = [SymbolicScalar(size) if isinstance(size, str) else size for size in self.shape]
        return Tensor(shape, self.dtype, self.name, self.format)


@dataclasses.dataclass(frozen=True)
class Call:
    types: list[TensorType]
    tensors: list[Any]  # Torch's.
    constants: dict[str, Any]

    def key(self) -> Hashable:
        """Equal for calls that one graph serves."""
        return *self.types, _fingerprint(self.constants)


class Signature:
    """`scope` holds what annotations in quotes may name, besides globals."""

    def __init__(self, function: FunctionType, scope: Mapping[str, Any]) -> None:
        self._kernel = function.__name__
        self._tensors: dict[str, Tensor] = {}
        self._others: dict[str, inspect.Parameter] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue  # The check of the syntax refuses it.
            annotation = parameter.annotation
            if isinstance(annotation, str) and "ensor" in annotation:
                annotation = eval(annotation, function.__globals__, scope)
            if not isinstance(annotation, Tensor):
                self._others[name] = parameter
            elif self._others:
                raise rejected(WRONG_VALUE, f"Non-tensor parameters must come after all tensors, but '{name}' is late")
            else:
                self._tensors[name] = annotation

    def bind(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Call:
        count = len(self._tensors)
        if not count <= len(arguments) <= count + len(self._others):
            wanted = f"{count} tensors by position, then up to {len(self._others)} other values"
            raise rejected(WRONG_CALL, f"{self._kernel} takes {wanted}, but was given {len(arguments)} arguments")
        if unknown := sorted(keywords.keys() - self._others.keys()):
            raise rejected(WRONG_CALL, f"Unknown keyword argument(s) for {self._kernel}: {', '.join(unknown)}")
        given = dict(zip(self._others, arguments[count:], strict=False)) | keywords
        constants = {name: self._constant(name, given.get(name, other.default)) for name, other in self._others.items()}
        call = Call(
            list(map(self._type_of, self._tensors, self._tensors.values(), arguments)), [*arguments[:count]], {}
        )
        for name, value in constants.items():
            if isinstance(value, Tensor) and value.source is not None:  # From `from_torch`: its own annotation.
                call.types.append(self._type_of(name, value, value.source))
                call.tensors.append(value.source)
            else:
                call.constants[name] = value
        return call

    def apply(self, function: FunctionType, tensors: list[Tensor], constants: dict[str, Any]) -> None:
        count = len(self._tensors)
        function(*tensors[:count], **{tensor.name: tensor for tensor in tensors[count:]}, **constants)

    def _constant(self, name: str, value: Any) -> Any:
        if value is inspect.Parameter.empty:
            raise rejected(WRONG_CALL, f"Missing required non-tensor argument '{name}' of {self._kernel}")
        if converter.is_torch(value):
            advice = "annotate it as `pypto.Tensor(...)`"
            raise rejected(WRONG_CALL, f"Non-tensor parameter '{name}' must not be a torch.Tensor: {advice}")
        return value

    def _type_of(self, name: str, annotation: Tensor, argument: Any) -> TensorType:
        what = f"the argument '{name}' of {self._kernel}"
        if not converter.is_torch(argument):
            raise rejected(WRONG_CALL, f"{what} must be a torch.Tensor, not a {type(argument).__name__}")
        if not argument.is_contiguous():
            raise rejected(WRONG_CALL, f"not all tensors are contiguous: {what} is not")
        dtype = annotation.explicit_dtype or converter.dtype_of(argument.dtype)
        shape = _shape_under(annotation.declared_shape, converter.shape_of(argument, dtype), what)
        if not converter.can_hold(argument, dtype):
            raise rejected(WRONG_VALUE, f"The dtype of {what}, {argument.dtype}, does not match the dtype {dtype.name}")
        layout, wanted = converter.format_of(argument), annotation.explicit_format
        if wanted not in (None, layout) and argument.device.type == "npu" and not converter.is_bytes(argument):
            raise rejected(WRONG_VALUE, f"The format of {what}, {layout.name}, does not match the format {wanted}")
        return TensorType(name, shape, dtype, wanted or layout)


def _fingerprint(value: object) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _fingerprint(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_fingerprint, value))
    return type(value).__name__, repr(value), _fingerprint(vars(value)) if _is_plain_object(value) else None


def _is_plain_object(value: object) -> bool:
    """Its `repr` is only an address, which another object may come to have."""
    fields = getattr(value, "__dict__", None)
    simple = fields is not None and all(isinstance(item, int | float | str | None) for item in fields.values())
    return simple and type(value).__repr__ is object.__repr__


def _shape_under(marks: Any, actual: list[int], what: str) -> tuple[int | str, ...]:
    """With a marker, the annotation gives only the first axes."""
    axes = [mark for mark in marks if mark is not ...]
    is_open = not marks or any(mark is ... or isinstance(mark, StatusType) for mark in marks)
    if len(actual) < len(axes) or (len(actual) > len(axes) and not is_open):
        raise rejected(
            WRONG_VALUE,
            f"The number of dimensions of {what}, {actual}, does not match the number of dimensions of {list(marks)}",
        )
    shape: list[int | str] = list(actual)
    for axis, mark in enumerate(axes):
        if isinstance(mark, int) and mark != actual[axis]:
            raise rejected(WRONG_VALUE, f"The shape of {what}, {actual}, does not match the shape {list(marks)}")
        if isinstance(mark, SymbolicScalar):
            shape[axis] = mark.name if mark.name and mark.name.isidentifier() else -1
        elif mark in (StatusType.DYN, StatusType.DYNAMIC):
            shape[axis] = -1
    return tuple(shape)
