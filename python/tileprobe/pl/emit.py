"""What the operations are written with. `memory` has reads and writes of boxes, and `errors` the refusals.

    @operation("tile.exp", "tensor.exp")
    def exp(x: Shaped) -> Shaped:
        return emit("exp", x)

An operation is called with the user's arguments, as `values` describes them, less `attrs=`. Its nodes get the user's
line and its own name as their site. A TypeError or a ValueError that it raises becomes a refusal with that line.
"""

import enum
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tileprobe.pl import building, scalars
from tileprobe.pl.building import current as current
from tileprobe.pl.enums import DataType, MemorySpace
from tileprobe.pl.errors import rejected
from tileprobe.pl.values import Int, Number, Scalar, Shaped, Tensor, Tile

_Function = TypeVar("_Function", bound=Callable[..., Any])

OPERATIONS: dict[str, Callable[..., Any]] = {}

_DTYPES = {dtype.core: dtype for dtype in reversed(DataType)}


def operation(*names: str) -> Callable[[_Function], _Function]:
    """Registers a function as `pl.NAME` for each name, such as "tile.add", "tensor.add" or "add".

    A bare name is needed only where it differs from both levels. Without one, `pl.X` is `tile.X` if its first tensor or
    tile is a tile, else `tensor.X`, and whichever there is if there is only one. `pl.add` of scalars alone, and
    `pl.cast`, `pl.min` and `pl.max` of scalars, never get here. The translator turns syntax into these calls:
    `a + b` is `pl.add(a, b)`, with a scalar on either side, and likewise sub, mul, div, neg and, for `@`, matmul.
    """

    def register(function: _Function) -> _Function:
        for name in names:
            if OPERATIONS.setdefault(name, function) is not function:
                raise AssertionError(f"pl.{name} is defined twice")
        return function

    return register


def find(name: str, arguments: Sequence[object] = ()) -> Callable[..., Any] | None:
    """What `pl.NAME` means for these arguments."""
    first = next((argument for argument in arguments if isinstance(argument, Shaped)), None)
    levels = ("tile.", "tensor.") if isinstance(first, Tile) else ("tensor.", "tile.")
    return next((OPERATIONS[key] for level in ("", *levels, "system.") if (key := level + name) in OPERATIONS), None)


def emit(name: str, /, *operands: Shaped, into: MemorySpace | None = None, **attributes: object) -> Any:
    """Adds a node of the IR with one result. Attributes that are None are left out, and enums become their names.

    The result is a tile in the space `into`, or a tensor for `MemorySpace.DDR`. Without `into` it is a tile in `Vec` if
    any operand is a tile, and else a tensor.
    """
    return emit_all(name, *operands, into=into, **attributes)[0]


def emit_all(name: str, /, *operands: Shaped, into: MemorySpace | None = None, **attributes: object) -> list[Any]:
    if into is None:
        into = MemorySpace.Vec if any(isinstance(operand, Tile) for operand in operands) else MemorySpace.DDR
    results = add(name, [value_of(operand) for operand in operands], attributes)
    meant = attributes.get("dtype", operands[0].dtype if operands else None)
    return [wrap(result, into, meant, attributes.get("shape")) for result in results]


def write(name: str, target: Shaped, /, *operands: Shaped, **attributes: object) -> None:
    """Adds a node that changes `target` in place, such as `index_put`. For a box, `memory.write_box` is cheaper."""
    value = value_of(target)
    add(name, [value, *map(value_of, operands)], attributes)
    if isinstance(target, Tensor) and target.parent is not None:
        changed = Tensor(target.dtype, target.shape, value)
        if target.offsets is None:
            changed = emit("reshape", changed, shape=target.parent.shape)
        write("assemble", target.parent, changed, offsets=target.offsets or [0] * target.parent.rank)


def constant(number: Number, dtype: DataType) -> Tensor:
    """An operand of the shape `[]`, which elementwise nodes broadcast, from a constant or a scalar of either kind."""
    if not scalars.is_number(number):
        raise rejected(f"a number is needed, and this is {type(number).__name__}")
    return Tensor(dtype, [], scalars.as_tensor(number, dtype))


def valid_shape(x: Shaped) -> list[Int]:
    """As it is at run time."""
    value = value_of(x)
    return [scalars.of_symbol(add("valid_size", [value], {"axis": axis})[0]) for axis in range(x.rank)]


def value_of(x: Shaped) -> int:
    """The IR's value that holds its present contents."""
    if not isinstance(x, Shaped):
        raise rejected(f"a tensor or a tile is needed, and this is {'a scalar' if scalars.is_number(x) else repr(x)}")
    if not isinstance(x, Tensor) or x.parent is None:
        return x.value
    attributes: dict[str, object] = {"shape": x.shape, "offsets": x.offsets, "valid": x.valid}
    return add("reshape" if x.offsets is None else "view", [value_of(x.parent)], attributes)[0]


def add(name: str, operands: list[int], attributes: dict[str, object]) -> list[int]:
    """A node on bare values of the IR."""
    given = {key: plain(value) for key, value in attributes.items() if value is not None}
    return building.current().add(name, operands, given)[0]


def wrap(value: int, space: MemorySpace, meant: object = None, shape: Any = None) -> Shaped:
    """`meant` settles what the IR's type leaves open, such as INDEX or INT64, and `shape` its dynamic extents."""
    core, extents = building.current().builder.type(value)
    dtype = meant if isinstance(meant, DataType) and meant.core == core else _DTYPES[core]
    sizes: list[Int] = list(extents)
    for axis in (axis for axis, extent in enumerate(extents) if extent < 0):
        sizes[axis] = shape[axis] if shape else scalars.of_symbol(add("size", [value], {"axis": axis})[0])
    return Tensor(dtype, sizes, value) if space == MemorySpace.DDR else Tile(dtype, sizes, value, space=space)


def plain(value: object) -> object:
    """An attribute as the builder takes it."""
    if isinstance(value, Scalar):
        return scalars.expr_of(value)
    if isinstance(value, DataType):
        return scalars.core_name(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return value.name if isinstance(value, enum.Enum) else value
