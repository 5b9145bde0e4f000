"""Elementwise operations."""

from typing import Any

from tileprobe.pl.emit import emit, valid_shape
from tileprobe.pl.enums import DataType
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.defining import define, require_alike, require_dtype, require_same_shape
from tileprobe.pl.ops.operands import INTEGERS, Operand, alike, compute, converted
from tileprobe.pl.ops.regions import with_valid
from tileprobe.pl.values import Number, Shaped, Tensor, Tile

# The names, the IR's operation, and the types that it takes if not all.
_UNARY = [
    ("neg", "neg", ""),
    ("abs", "abs", ""),
    ("exp", "exp", ""),
    ("sqrt", "sqrt", ""),
    ("sin", "sin", "FP32"),
    ("cos", "cos", "FP32"),
    ("not_ not", "bit_not", "INT16 UINT16"),
    ("tile.relu", "relu", ""),
]
# Each takes a scalar too, and the name that ends in `s` nothing else.
_BINARY = [
    ("add", "adds", "add", ""),
    ("sub", "subs", "sub", ""),
    ("mul", "muls", "mul", ""),
    ("fmod", "fmods", "fmod", ""),
    ("maximum", "tile.maximums", "max", ""),
    ("minimum", "tile.minimums", "min", ""),
    ("and_ and", "ands", "bit_and", INTEGERS),
    ("or_ or", "ors", "bit_or", INTEGERS),
    ("shl", "shls", "shift_left", INTEGERS),
    ("shr", "shrs", "shift_right", INTEGERS),
]
# On tiles these need a scratch tile.
_WITH_SCRATCH = [("xor", "xors", "bit_xor", INTEGERS), ("tile.rem", "tile.rems", "remainder", "")]
# Then the third operand is added, as the instruction library does also where the first step subtracts.
_TERNARY = [("tile.addc tile.addsc", "add"), ("tile.subc tile.subsc", "sub")]
# With what leaves the other operand as it is.
_PARTIAL = [("part_add", "add", 0), ("part_mul", "mul", 1), ("part_max", "max", None), ("part_min", "min", None)]


def _unary(name: str, x: Shaped, dtypes: str = "") -> Any:
    require_dtype(x.dtype, dtypes)
    if isinstance(x, Tensor) and name in ("exp", "sqrt", "rsqrt", "reciprocal") and not x.dtype.is_float():
        x = converted(x, DataType.FP32)
    return emit(name, x)


def _binary(name: str, lhs: Operand, rhs: Operand, dtypes: str = "") -> Any:
    for operand in (lhs, rhs):
        if isinstance(operand, Shaped):
            require_dtype(operand.dtype, dtypes)
        elif dtypes == INTEGERS and isinstance(operand, float):
            raise rejected(f"it works on bits, and {operand} is no integer")
    if dtypes == INTEGERS and isinstance(lhs, Tensor) and isinstance(rhs, Tensor):
        require_same_shape(lhs, rhs)
    if not name.startswith("shift") or not isinstance(lhs, Shaped):
        return compute(name, lhs, rhs)
    if isinstance(rhs, int) and rhs < 0:
        raise rejected(f"a shift by {rhs} is negative")
    return emit(name, *alike(lhs, rhs, dtype=lhs.dtype))


def _scalar(value: Operand) -> Number:
    if isinstance(value, Shaped):
        raise rejected("its second operand must be a scalar")
    return value


def require_scratch(x: Operand, scratch: Tile | None) -> None:
    if isinstance(x, Tile) and scratch is None:
        raise rejected("on a tile it needs a scratch tile as well; pl.create_tile makes one")


def _define_unary(names: str, name: str, dtypes: str) -> None:
    @define(names, x="input tile")
    def _(x: Shaped) -> Any:
        return _unary(name, x, dtypes)


def _define_binary(names: str, scalar_names: str, name: str, dtypes: str) -> None:
    define(names)(lambda lhs, rhs: _binary(name, lhs, rhs, dtypes))
    define(scalar_names)(lambda lhs, rhs: _binary(name, lhs, _scalar(rhs), dtypes))


def _define_with_scratch(names: str, scalar_names: str, name: str, dtypes: str) -> None:
    @define(f"{names} {scalar_names}")
    def _(lhs: Shaped, rhs: Operand, tmp: Tile | None = None) -> Any:
        require_scratch(lhs, tmp)
        return _binary(name, lhs, rhs, dtypes)


def _define_ternary(names: str, name: str) -> None:
    @define(names)
    def _(lhs: Shaped, rhs: Operand, rhs2: Shaped) -> Any:
        return compute("add", compute(name, lhs, rhs), rhs2)


def _define_partial(names: str, name: str, neutral: int | None) -> None:
    @define(names, lhs="src0", rhs="src1")
    def _(lhs: Shaped, rhs: Shaped) -> Any:
        """Where only `lhs` is valid, it is the result."""
        require_same_shape(lhs, rhs)
        lhs, rhs = alike(lhs, rhs)
        value = extreme(rhs.dtype, is_highest=name == "min") if neutral is None else neutral
        return emit(name, lhs, with_valid(emit("pad", rhs, shape=rhs.shape, value=value), valid_shape(lhs)))


def extreme(dtype: DataType, is_highest: bool) -> int | float:
    if dtype.is_float():
        return float("inf" if is_highest else "-inf")
    lowest = -(1 << (dtype.bits - 1)) if dtype.is_signed_int() else 0
    return lowest + (1 << dtype.bits) - 1 if is_highest else lowest


for _unary_row in _UNARY:
    _define_unary(*_unary_row)
for _binary_row in _BINARY:
    _define_binary(*_binary_row)
for _binary_row in _WITH_SCRATCH:
    _define_with_scratch(*_binary_row)
for _ternary_row in _TERNARY:
    _define_ternary(*_ternary_row)
for _partial_row in _PARTIAL:
    _define_partial(*_partial_row)


# The last bits of the fast forms are not published, so `high_precision` changes nothing here.


@define("div")
def div(lhs: Operand, rhs: Operand, high_precision: bool = False) -> Any:
    if not isinstance(lhs, Shaped) or not isinstance(rhs, Shaped):
        if high_precision:
            raise rejected("`high_precision` is not for a division with a scalar")
        return compute("div", lhs, rhs)
    if isinstance(lhs, Tile):
        require_alike(lhs, rhs)
        require_same_shape(lhs, rhs)
    quotient = _binary("div", lhs, rhs, "INT16 INT32 FP16 FP32")
    require_dtype(quotient.dtype, "FP16 FP32" if high_precision else "")
    return quotient


@define("divs")
def divs(lhs: Shaped, rhs: Operand) -> Any:
    return compute("div", lhs, _scalar(rhs))


@define("log", x="input tile")
def log(x: Shaped, high_precision: bool = False) -> Any:
    return _unary("log", x, "FP16 FP32")


@define("recip", x="input tile")
def recip(x: Shaped, high_precision: bool = False) -> Any:
    return _unary("reciprocal", x, "FP16 FP32" if high_precision else "")


@define("tensor.rsqrt", x="input")
def rsqrt(x: Tensor, high_precision: bool = False) -> Any:
    return _unary("rsqrt", x)


@define("tile.rsqrt", x="input tile")
def rsqrt_of_tile(x: Tile, tmp: Tile | None = None, high_precision: bool = False) -> Any:
    if high_precision or tmp is True:  # type: ignore[comparison-overlap]
        raise rejected("on a tile, a scratch tile selects the precise form: pl.tile.rsqrt(x, tmp)")
    if tmp:
        require_alike(x, tmp)
        require_same_shape(x, tmp)
    return _unary("rsqrt", x)


@define("tile.lrelu")
def lrelu(tile: Tile, slope: Operand) -> Any:
    return compute("leaky_relu", tile, _scalar(slope))


@define("tile.prelu")
def prelu(tile: Tile, slope: Tile, tmp: Tile) -> Any:
    require_alike(tile, slope)
    require_same_shape(tile, slope)
    return _binary("leaky_relu", tile, slope, "FP16 FP32")
