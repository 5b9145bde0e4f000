"""Operands of one type, as the IR's arithmetic needs them."""

import functools
from typing import Any

from tileprobe.pl.emit import constant, emit
from tileprobe.pl.enums import DataType
from tileprobe.pl.errors import rejected
from tileprobe.pl.memory import space_of
from tileprobe.pl.values import Number, Scalar, Shaped

Operand = Shaped | Number

INTEGERS = "INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 INDEX"


def promoted(one: DataType, other: DataType) -> DataType:
    return max(one, other, key=lambda dtype: (dtype.is_float(), dtype.bits, dtype.is_signed_int()))


def converted(x: Shaped, dtype: DataType) -> Any:
    """A conversion that the user did not write."""
    return x if x.dtype == dtype else emit("cast", x, dtype=dtype, overflow="wrap", into=space_of(x))


def as_bits(x: Shaped, dtype: DataType) -> Any:
    return x if x.dtype == dtype else emit("bitcast", x, dtype=dtype, into=space_of(x))


def scalar_operand(number: Any, dtype: DataType) -> Shaped:
    if isinstance(number, Scalar) and number.dtype == DataType.INDEX:
        raise rejected("an index cannot be computed with; convert it first, as in pl.cast(i, pl.INT32)")
    is_whole = isinstance(number, float) and number.is_integer() and dtype.is_int()
    return constant(int(number) if is_whole else number, dtype)  # As an integer it wraps, and so keeps its bits.


def alike(*operands: Operand, dtype: DataType | None = None) -> list[Any]:
    """Scalars take the type of the tensors or tiles, which are promoted to the widest."""
    dtypes = [operand.dtype for operand in operands if isinstance(operand, Shaped)]
    if not dtypes:
        raise rejected("a tensor or a tile is needed")
    dtype = dtype or functools.reduce(promoted, dtypes)
    return [converted(each, dtype) if isinstance(each, Shaped) else scalar_operand(each, dtype) for each in operands]


def compute(name: str, *operands: Operand) -> Any:
    return emit(name, *alike(*operands))


def select(condition: Shaped, chosen: Operand, other: Operand, dtype: DataType | None = None) -> Any:
    if dtype is not None and not isinstance(chosen, Shaped):
        chosen = constant(chosen, dtype)
    return emit("where", condition, *alike(chosen, other))


def ramp(count: int, start: Number = 0, step: int = 1, dtype: DataType = DataType.INT32) -> Any:
    return emit("iota", dtype=dtype, count=count, start=start, step=step)
