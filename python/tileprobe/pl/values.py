"""What a name in a kernel may stand for.

| kind | is |
|---|---|
| `Tensor` | In global memory, or the result of a tensor-level operation in a device scope. |
| `Tile` | In an on-chip memory. |
| `Scalar` | A number that is known only at run time. |
| a constant | A plain `int`, `float`, `bool`, `str`, None, enum member or `DataType`, or a list of values. |

**Rebinding** makes no node: `b = a` gives the same object a second name, and `a = f(a)` lets the name stand for
another object. The translator carries names through loops and branches, so an operation never sees one.

**A write in place** changes the IR value of its target, and every name of that object sees it. An operation such as
`store` writes with `memory.write_box` or `emit.write`, and returns the very object that it was given. Any other
result is a new value, which later writes to its operands do not change.

**Valid shapes** exist at run time, in the IR. `emit.valid_shape` reads one.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

from tileprobe import _core
from tileprobe.pl.enums import DataType, MemorySpace, ParamDirection


@dataclasses.dataclass(eq=False)
class Scalar:
    """An integer or a bool has an `expr`. A float has a `value`: a tensor of the IR with the shape `[]`.

    `+ - * // %` and unary `-` work between these and constants, and give a constant where they can.
    `scalars` has comparisons, `minimum`, `maximum` and `cast`.
    """

    dtype: DataType
    expr: "_core.ir.Expr | None" = None
    value: int | None = None
    symbol: int | None = None  # The IR's scalar, where `expr` is only that.

    def __bool__(self) -> bool:
        raise TypeError("a value that is known only at run time stands where a constant is needed")

    @staticmethod
    def _operator(kind: str, swapped: bool = False) -> Callable[["Scalar", "Number"], Any]:
        def apply(self: "Scalar", other: "Number") -> Any:
            from tileprobe.pl import scalars

            return scalars.binary(kind, other, self) if swapped else scalars.binary(kind, self, other)

        return apply

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __floordiv__, __rfloordiv__ = _operator("floor_div"), _operator("floor_div", True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", True)

    def __neg__(self) -> Any:
        return self * -1


Int = int | Scalar
Number = int | float | Scalar


@dataclasses.dataclass(eq=False)
class Shaped:
    """A tensor or a tile. Give it to `emit` or `memory`, and leave `value` to them: a window has none of its own."""

    dtype: DataType
    shape: list[Int]
    value: int
    name: str = ""
    notes: dict[str, Any] = dataclasses.field(default_factory=dict)  # For operations: a pad value, a layout.

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclasses.dataclass(eq=False)
class Tensor(Shaped):
    """One with a `parent` is a box of that at `offsets`, or without offsets its elements in another shape."""

    is_global: bool = False  # Memory that tasks share: a parameter, or what orchestration creates.
    parent: "Tensor | None" = None
    offsets: list[Int] | None = None
    valid: list[Int] | None = None  # As a window was told it.


@dataclasses.dataclass(eq=False)
class Tile(Shaped):
    space: MemorySpace = MemorySpace.Vec


@dataclasses.dataclass(eq=False)
class Array(Shaped):
    """`pl.array.create`: a few integers or task ids."""


@dataclasses.dataclass
class Declared:
    """What an annotation says: `pl.Tile[[16, 64], pl.FP32, pl.Mem.Vec, pl.TileView(valid_shape=[16, n])]`."""

    kind: type
    dtype: DataType | None = None
    shape: list[Any] | None = None
    space: MemorySpace | None = None
    valid: list[Any] | None = None
    view: dict[str, Any] = dataclasses.field(default_factory=dict)  # The other keywords of its view, and `layout`.
    memref: Any = None
    direction: ParamDirection = ParamDirection.In
