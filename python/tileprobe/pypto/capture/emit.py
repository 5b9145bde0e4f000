"""What the public operations are written with."""

import functools
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast, overload

from tileprobe.pypto import config
from tileprobe.pypto.capture import recording, values
from tileprobe.pypto.element import Element
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import DYNAMIC_OPERAND, WRONG_TILE, rejected
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt, wrapped
from tileprobe.pypto.tensor import Tensor

_Function = TypeVar("_Function", bound=Callable[..., Any])


def emit(operation: str, /, *operands: Tensor, **attributes: object) -> Tensor:
    """Adds a node with one result. Attributes that are None are left out."""
    return emit_all(operation, *operands, **attributes)[0]


def emit_all(operation: str, /, *operands: Tensor, **attributes: object) -> list[Tensor]:
    results = [values.tensor_for(result) for result in _add(operation, operands, attributes)]
    meant = attributes.get("dtype", operands[0].dtype if operands else None)
    if isinstance(meant, DataType) and meant.is_fp4:  # Which the graph takes for int4.
        return [Tensor.bound(meant, values.binding_of(result)) for result in results]
    return results


def emit_scalar(operation: str, /, *operands: Tensor, **attributes: object) -> SymbolicScalar:
    return SymbolicScalar.of_value(_add(operation, operands, attributes)[0])


def write(operation: str, target: Tensor, /, *operands: Tensor, **attributes: object) -> None:
    """Adds a node that changes `target`."""
    binding = values.binding_of(target)
    _add(operation, operands, attributes, binding.value)
    binding.is_written = True


def constant(value: float | SymInt | Element, dtype: DataType) -> Tensor:
    """A scalar operand."""
    return emit("full", dtype=dtype, shape=[], value=value)


@overload
def operator(function: _Function, /) -> _Function: ...
@overload
def operator(*, dynamic: bool = False, tiled: bool = True, spelt: str = "") -> Callable[[_Function], _Function]: ...
def operator(
    function: Callable[..., Any] | None = None, /, *, dynamic: bool = False, tiled: bool = True, spelt: str = ""
) -> Any:
    """Marks a public operation. It takes operands with dynamic axes if `dynamic`, and needs a vector tile if `tiled`.

    Only the user's own call is named and checked, not those that it is composed of. `spelt` replaces its name.
    """

    def decorate(body: _Function) -> _Function:
        name = spelt or body.__name__

        @functools.wraps(body)
        def call(*arguments: Any, **keywords: Any) -> Any:
            graph = recording.current()
            if graph.call is not None:
                return body(*arguments, **keywords)
            operands = _tensors_in((*arguments, *keywords.values()))
            if not dynamic:
                _require_static(name, operands)
            graph.call = name
            try:
                result = body(*arguments, **keywords)
            finally:
                graph.call = graph.call_site = None
            if tiled and not any(result is operand for operand in operands if not name.endswith("_")):
                _require_tile(name, operands[:1] + _tensors_in([result]))
            return result

        return cast(_Function, call)

    return decorate(function) if function else decorate


def _add(
    operation: str, operands: Sequence[Tensor], attributes: dict[str, object], target: int | None = None
) -> list[int]:
    graph = recording.current()
    plain = config.hints() | {key: _plain(value) for key, value in attributes.items() if value is not None}
    inputs = [values.to_read(operand) for operand in operands]
    results = graph.add(operation, inputs if target is None else [target, *inputs], plain)[0]
    for result in results:
        graph.operands[result] = inputs
    return results


def _plain(value: object) -> object:
    """An attribute as the builder takes it."""
    if isinstance(value, SymbolicScalar):
        return value.expr
    if isinstance(value, str):
        return value
    if isinstance(value, int | numbers.Integral):
        return wrapped(int(value))
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, DataType):
        return values.core_name(value)
    if isinstance(value, Element):
        return _plain(value.value)
    return float(value) if isinstance(value, numbers.Real) else value


def _tensors_in(arguments: Iterable[object]) -> list[Tensor]:
    found = []
    for argument in arguments:
        if isinstance(argument, Tensor):
            found.append(argument)
        elif isinstance(argument, list | tuple):
            found += [item for item in argument if isinstance(item, Tensor)]
    return found


def _require_static(name: str, operands: list[Tensor]) -> None:
    for operand in operands:
        if operand.is_dynamic:
            raise rejected(
                DYNAMIC_OPERAND,
                f"{name}: {operand.name or 'an operand'} has a dynamic axis; cut a static piece with `view` first",
            )


def _require_tile(name: str, tensors: list[Tensor]) -> None:
    tile = config.get_vec_tile_shapes()
    if not tile:
        raise rejected(WRONG_TILE, f"{name} needs a tile shape: call `pypto.set_vec_tile_shapes` before it")
    if min(tile) <= 0:
        raise rejected(WRONG_TILE, f"{name}: the sizes of the tile shape {tile} must be positive")
    rank = min((tensor.dim for tensor in tensors), default=0)
    if len(tile) < rank:
        raise rejected(WRONG_TILE, f"{name} works on {rank} axes, but the tile shape {tile} has only {len(tile)}")
