"""Integers that are known only at run time."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from tileprobe import _core
from tileprobe.pypto.capture import recording
from tileprobe.pypto.error import WRONG_TYPE, WRONG_VALUE, rejected

__all__ = ["SymInt", "SymbolicScalar", "ceildiv", "max", "min"]

_Method: TypeAlias = "Callable[[SymbolicScalar, SymInt], SymbolicScalar]"


def _binary(kind: str, reflected: bool = False) -> _Method:
    def method(self: "SymbolicScalar", other: "SymInt") -> Any:
        if not is_integer(other):
            return NotImplemented
        return _combined(kind, other, self) if reflected else _combined(kind, self, other)

    return method


class SymbolicScalar:
    """A 64-bit integer expression. `/` and `//` both round towards zero, and `&`, `|` and `~` are logical.

    One that is made from a name alone stands for the dynamic axis that an annotation marks with it.
    """

    def __init__(self, value: "SymInt | str | _core.ir.Expr", initial: int | None = None) -> None:
        self.name = value if isinstance(value, str) else None
        self._expr: _core.ir.Expr | None
        if isinstance(value, str):
            self._expr = None if initial is None else expr_of(initial)
        else:
            self._expr = value if isinstance(value, _core.ir.Expr) else expr_of(value)

    @classmethod
    def of_value(cls, scalar: int) -> "SymbolicScalar":
        """Stands for a scalar of the graph."""
        return cls(_core.ir.Expr.symbol(scalar))

    @property
    def expr(self) -> "_core.ir.Expr":
        if self._expr is not None:
            return self._expr
        size = recording.current().named_sizes.get(str(self.name))
        if size is None:
            raise rejected(WRONG_VALUE, f"no parameter has an axis named {self.name!r}")
        return size

    @property
    def constant(self) -> int | None:
        """Its value, if like terms cancel to one."""
        if self._expr is None:
            return None
        value = self._expr.constant
        return self._expr.simplified().constant if value is None else value

    def is_concrete(self) -> bool:
        return self.constant is not None

    def is_immediate(self) -> bool:
        return self.name is None and self.is_concrete()

    def is_symbol(self) -> bool:
        return self.name is not None

    def is_expression(self) -> bool:
        return not (self.is_immediate() or self.is_symbol())

    def concrete(self) -> int:
        value = self.constant
        if value is None:
            raise rejected(WRONG_VALUE, "Not concrete value: this scalar is known only at run time")
        return value

    def simplify(self) -> "SymbolicScalar":
        return SymbolicScalar(self.expr.simplified())

    def as_variable(self) -> None:
        """A hint for the vendor's code generator."""

    def min(self, other: "SymInt") -> "SymbolicScalar":
        return _combined("min", self, other)

    def max(self, other: "SymInt") -> "SymbolicScalar":
        return _combined("max", self, other)

    @staticmethod
    def tenary(cond: "SymInt", true_val: "SymInt", false_val: "SymInt") -> "SymbolicScalar":
        """`true_val if cond else false_val`, spelt as the vendor spells it."""
        return _combined("ne", cond, 0) * _combined("sub", true_val, false_val) + false_val

    __add__, __radd__ = _binary("add"), _binary("add", reflected=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", reflected=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", reflected=True)
    __mod__, __rmod__ = _binary("rem"), _binary("rem", reflected=True)
    __truediv__, __rtruediv__ = _binary("div"), _binary("div", reflected=True)
    __floordiv__, __rfloordiv__ = __truediv__, __rtruediv__
    __lt__, __le__, __gt__, __ge__ = _binary("lt"), _binary("le"), _binary("gt"), _binary("ge")
    __eq__, __ne__ = _binary("eq"), _binary("ne")  # type: ignore[assignment]
    __hash__ = object.__hash__
    __int__ = __index__ = concrete

    def __and__(self, other: "SymInt") -> "SymbolicScalar":
        return _combined("bit_and", _combined("ne", self, 0), _combined("ne", other, 0))

    def __or__(self, other: "SymInt") -> "SymbolicScalar":
        return _combined("bit_or", _combined("ne", self, 0), _combined("ne", other, 0))

    __rand__, __ror__ = __and__, __or__

    def __invert__(self) -> "SymbolicScalar":
        return _combined("eq", self, 0)

    def __neg__(self) -> "SymbolicScalar":
        return _combined("sub", 0, self)

    def __pos__(self) -> "SymbolicScalar":
        return self

    def __bool__(self) -> bool:
        return self.concrete() != 0

    def __repr__(self) -> str:
        value = self.constant
        return self.name or ("<run-time scalar>" if value is None else str(value))


SymInt: TypeAlias = int | SymbolicScalar


def is_integer(value: object) -> bool:
    return isinstance(value, int | SymbolicScalar | numbers.Integral)


def expr_of(value: SymInt) -> "_core.ir.Expr":
    if isinstance(value, SymbolicScalar):
        return value.expr
    if not is_integer(value):
        raise rejected(WRONG_TYPE, f"expected an int or a SymbolicScalar, not a {type(value).__name__}")
    return _core.ir.Expr(wrapped(int(value)))


def wrapped(value: int) -> int:
    """The low 64 bits, as a signed number."""
    return (value + 2**63) % 2**64 - 2**63


def folded(value: SymInt) -> SymInt:
    """An int wherever the value is known."""
    if not isinstance(value, SymbolicScalar):
        return value
    known = value.constant
    return value if known is None else known


def integers(values: Iterable[SymInt], what: str) -> list[SymInt]:
    """Sizes or offsets, each an int wherever it is known."""
    if not isinstance(values, Iterable):
        raise rejected(WRONG_TYPE, f"{what} must be a list, not a {type(values).__name__}")
    found = list(values)
    for value in found:
        if not is_integer(value):
            raise rejected(WRONG_VALUE, f"{what} must hold ints or SymbolicScalars, not a {type(value).__name__}")
    return [folded(value) if isinstance(value, SymbolicScalar) else int(value) for value in found]


def min(a: SymInt, b: SymInt) -> SymbolicScalar:
    return _combined("min", a, b)


def max(a: SymInt, b: SymInt) -> SymbolicScalar:
    return _combined("max", a, b)


def ceildiv(a: SymInt, b: SymInt) -> SymInt:
    return (a + b - 1) // b


def _combined(kind: str, left: SymInt, right: SymInt) -> SymbolicScalar:
    divisor = expr_of(right)
    if kind in ("div", "rem") and divisor.constant == 0:
        raise rejected(WRONG_VALUE, "a scalar is divided by zero")
    return SymbolicScalar(_core.ir.Expr.make(kind, expr_of(left), divisor))
