"""Integers that are known only at run time."""

import dataclasses
import operator
from typing import SupportsIndex


class Arithmetic:
    """Gives scalars and expressions `+ - * // %`. Division rounds towards zero."""

    def __add__(self, other: "Integer") -> "Expr":
        return Expr("add", self, other)

    def __radd__(self, other: "Integer") -> "Expr":
        return Expr("add", other, self)

    def __sub__(self, other: "Integer") -> "Expr":
        return Expr("sub", self, other)

    def __rsub__(self, other: "Integer") -> "Expr":
        return Expr("sub", other, self)

    def __mul__(self, other: "Integer") -> "Expr":
        return Expr("mul", self, other)

    def __rmul__(self, other: "Integer") -> "Expr":
        return Expr("mul", other, self)

    def __floordiv__(self, other: "Integer") -> "Expr":
        return Expr("div", self, other)

    def __rfloordiv__(self, other: "Integer") -> "Expr":
        return Expr("div", other, self)

    def __mod__(self, other: "Integer") -> "Expr":
        return Expr("rem", self, other)

    def __rmod__(self, other: "Integer") -> "Expr":
        return Expr("rem", other, self)


Integer = SupportsIndex | Arithmetic


@dataclasses.dataclass(frozen=True)
class Expr(Arithmetic):
    """`kind` is as in the IR's JSON form: "add", "min", "lt". A side is an int, a scalar `Value` or an `Expr`."""

    kind: str
    left: Integer
    right: Integer


def constant(number: object) -> int:
    if not isinstance(number, SupportsIndex):
        raise TypeError(f"a {type(number).__name__} is neither an integer nor a scalar of the graph")
    return int(operator.index(number))
