"""Graphs for any launch, as `torch_codegen` needs them: numbers and `pl.dynamic` extents are left to run time."""

from typing import Any, NamedTuple

from tileprobe.pl import emit, scalars
from tileprobe.pl.enums import DataType
from tileprobe.pl.errors import ParserTypeError
from tileprobe.pl.translate.state import Translation
from tileprobe.pl.values import Declared, Int, Tensor


class Open(NamedTuple):
    """An argument of which only the annotation is known. A number becomes a parameter without axes."""

    declared: Declared
    constant: float | None = None  # What is built in, whatever number is given.


def parameter(t: Translation, name: str, argument: Open) -> Any:
    declared = argument.declared
    if argument.constant is not None:
        t.builder.parameter(scalars.core_name(scalars.dtype_of(argument.constant)), [], name)
        return argument.constant
    if declared.dtype is None or (declared.kind is Tensor and declared.shape is None):
        raise ParserTypeError(f"the type of `{name}` is not known: annotate it, or give an example of each argument")
    extents = declared.shape or []
    static = [extent if isinstance(extent, int) else -1 for extent in extents]
    value = t.builder.parameter(scalars.core_name(declared.dtype), static, name)
    if declared.kind is not Tensor:
        return scalars.of_tensor(value, declared.dtype)
    shape: list[Int] = list(static)
    for axis, extent in enumerate(extents):
        if not isinstance(extent, int):
            size = scalars.of_symbol(emit.add("size", [value], {"axis": axis})[0], DataType.INDEX)
            label = getattr(extent, "name", "")
            shape[axis] = t.frame.extents.setdefault(label, size) if label else size
    t.parameters.add(value)
    return Tensor(declared.dtype, shape, value, name, is_global=True)


def mark_returned(results: tuple[Any, ...]) -> None:
    for result in results:
        if isinstance(result, Tensor):
            emit.add("save", [emit.value_of(result)], {"returned": 1})
        elif scalars.is_number(result):
            emit.add("save", [scalars.as_tensor(result, scalars.dtype_of(result))], {"returned": 1})
