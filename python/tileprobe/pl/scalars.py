"""Arithmetic on numbers that may be known only at run time. Constants give constants."""

import operator
from collections.abc import Callable
from typing import Any

from tileprobe import _core
from tileprobe.pl import building
from tileprobe.pl.enums import DataType
from tileprobe.pl.errors import rejected, unsupported
from tileprobe.pl.values import Int, Number, Scalar

_ON_CONSTANTS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "floor_div": operator.floordiv,
    "mod": operator.mod,
    "pow": operator.pow,
    "min": min,
    "max": max,
    "bit_and": operator.and_,
    "bit_or": operator.or_,
    "bit_xor": operator.xor,
    "shift_left": operator.lshift,
    "shift_right": operator.rshift,
}
_RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
# Upstream emits C's `/` and `%` for these, which round towards zero.
_IN_EXPRESSIONS = {"floor_div": "div", "mod": "rem"} | {
    name: name for name in ("add", "sub", "mul", "min", "max", "bit_and", "bit_or", *_RELATIONS)
}


def binary(kind: str, left: Number, right: Number) -> Any:
    """`kind` is a key of `_ON_CONSTANTS`, or one of eq, ne, lt, le, gt and ge."""
    if not isinstance(left, Scalar) and not isinstance(right, Scalar):
        return (_ON_CONSTANTS | _RELATIONS)[kind](left, right)
    dtype = _common_dtype(left, right)
    if kind == "div" and not dtype.is_float():
        dtype = DataType.FP32
    if dtype.is_float() or kind not in _IN_EXPRESSIONS:
        operands = [as_tensor(left, dtype), as_tensor(right, dtype)]
        result = _node("remainder" if kind == "mod" else kind, operands)
        return of_tensor(result, DataType.BOOL if kind in _RELATIONS else dtype)
    try:
        made = _core.ir.Expr.make(_IN_EXPRESSIONS[kind], expr_of(left), expr_of(right))
    except _core.InputError as error:
        raise rejected(str(error)) from None
    return of_expr(made, DataType.BOOL if kind in _RELATIONS else dtype)


def minimum(left: Number, right: Number) -> Any:
    return binary("min", left, right)


def maximum(left: Number, right: Number) -> Any:
    return binary("max", left, right)


def same(left: Int, right: Int) -> bool:
    """Whether they are known to be equal."""
    return bool(simplified(binary("sub", left, right)) == 0)


def simplified(number: Int) -> Int:
    """Collects like terms: `(i + 32) - i` is 32."""
    if isinstance(number, Scalar) and number.expr is not None:
        return of_expr(number.expr.simplified(), number.dtype)
    return number


def cast(number: Number, dtype: DataType) -> Number:
    """As C converts."""
    if not isinstance(number, Scalar):
        return float(number) if dtype.is_float() else _wrapped(int(number), dtype)
    if dtype == DataType.BOOL:
        return binary("ne", number, 0)  # type: ignore[no-any-return]
    if number.expr is not None and not dtype.is_float() and dtype.bits >= 32:
        return Scalar(dtype, number.expr)
    return of_tensor(as_tensor(number, dtype), dtype)


def of_expr(expr: "_core.ir.Expr", dtype: DataType = DataType.INDEX) -> Int:
    return Scalar(dtype, expr) if expr.constant is None else expr.constant


def of_symbol(value: int, dtype: DataType = DataType.INDEX) -> Scalar:
    return Scalar(dtype, _core.ir.Expr.symbol(value), symbol=value)


def of_tensor(value: int, dtype: DataType) -> Scalar:
    """From a tensor of the IR with the shape `[]`."""
    return Scalar(dtype, value=value) if dtype.is_float() else of_symbol(_node("element", [value], index=[]), dtype)


def expr_of(number: Number) -> "_core.ir.Expr | int":
    if isinstance(number, int):
        return int(number)
    if not isinstance(number, Scalar) or number.expr is None:
        raise rejected(f"an integer is needed, and this is {'a float' if is_number(number) else type(number).__name__}")
    return number.expr


def as_tensor(number: Number, dtype: DataType) -> int:
    """A tensor of the IR with the shape `[]`."""
    if isinstance(number, Scalar) and number.value is not None:
        rounding = {} if dtype.is_float() else {"round": "toward_zero"}
        if number.dtype == dtype:
            return number.value
        return _node("cast", [number.value], dtype=core_name(dtype), **rounding)
    value = number if isinstance(number, float) else expr_of(number)
    return _node("full", [], dtype=core_name(dtype), shape=[], value=value)


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Scalar)


def dtype_of(number: Number) -> DataType:
    if isinstance(number, Scalar):
        return number.dtype
    return DataType.FP32 if isinstance(number, float) else DataType.BOOL if isinstance(number, bool) else DataType.INDEX


def core_name(dtype: DataType) -> str:
    if dtype.core is None:
        raise unsupported(f"pl.{dtype.name}")
    return dtype.core


def _common_dtype(left: Number, right: Number) -> DataType:
    """A constant takes the type of the other side, unless that would lose its fraction."""

    def rank(number: Number) -> tuple[bool, bool, bool, int]:
        dtype = dtype_of(number)
        return dtype.is_float(), dtype != DataType.BOOL, isinstance(number, Scalar), dtype.bits

    return dtype_of(max(left, right, key=rank))


def _wrapped(number: int, dtype: DataType) -> int:
    if dtype == DataType.BOOL:
        return number != 0
    half = 1 << (dtype.bits - 1) if dtype.is_signed_int() else 0
    return (number + half) % (1 << dtype.bits) - half


def _node(operation: str, operands: list[int], **attributes: object) -> int:
    return building.current().add(operation, operands, attributes)[0][0]
