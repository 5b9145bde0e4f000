"""The same elements in another order, joined, repeated or padded."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tileprobe.pypto.capture.emit import emit, emit_all, operator
from tileprobe.pypto.config import get_vec_tile_shapes
from tileprobe.pypto.enums import DT_UINT8, DataType, bytes_of
from tileprobe.pypto.error import WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.ops.checks import (
    BAD_DTYPE,
    BAD_PARAMETER,
    axis_of,
    number_of,
    require_950,
    require_dtype,
    require_nd,
    require_operand,
    require_rank,
    require_same_dtype,
    require_same_rank,
    require_tile_rank,
)
from tileprobe.pypto.ops.creation import UP_TO_32_BITS, static_shape, valid_within
from tileprobe.pypto.symbolic_scalar import SymInt, integers
from tileprobe.pypto.tensor import Tensor

__all__ = [
    "concat",
    "deinterleave",
    "expand_clone",
    "fillpad",
    "interleave",
    "pack",
    "pad",
    "permute",
    "transpose",
    "unpack",
]

_UP_TO_64_BITS = f"{UP_TO_32_BITS} int64 uint64"
_FP8 = "fp8_e4m3 fp8_e5m2 fp8_e8m0 hif8"
_SWAPS_BY_RANK = {4: [(0, 2), (1, 2), (1, 3), (2, 3)], 5: [(3, 4)]}  # Lower ranks swap any two axes.


@operator
def concat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    if not isinstance(tensors, list | tuple) or not tensors:
        raise rejected(WRONG_TYPE, "concat takes a list of at least one tensor")
    first = tensors[0]
    require_dtype(first, _UP_TO_64_BITS)
    axis = axis_of(first, dim)
    require_same_rank(*tensors)
    for part in tensors:
        require_nd(part)
        require_same_dtype(first, part)
        if part.shape[:axis] + part.shape[axis + 1 :] != first.shape[:axis] + first.shape[axis + 1 :]:
            raise rejected(BAD_PARAMETER, f"shapes {first.shape} and {part.shape} may differ only on axis {axis}")
    return emit("concat", *tensors, axis=axis)


@operator
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    require_nd(input)
    require_dtype(input, UP_TO_32_BITS, on_950=_FP8)
    require_rank(input, 1, 5)
    low, high = sorted((axis_of(input, dim0), axis_of(input, dim1)))
    if low == high or input.shape[low] == input.shape[high] == 1:
        return input
    swaps = _SWAPS_BY_RANK.get(input.dim)
    if swaps and (low, high) not in swaps:
        raise rejected(BAD_PARAMETER, f"at rank {input.dim}, transpose swaps only the axes {swaps}; use permute")
    require_tile_rank(input)
    axes = list(range(input.dim))
    axes[low], axes[high] = high, low
    return emit("permute", input, axes=axes)


@operator
def permute(input_tensor: Tensor, dims: Sequence[int]) -> Tensor:
    require_nd(input_tensor)
    require_dtype(input_tensor, f"{_UP_TO_64_BITS} bool {_FP8}")
    if input_tensor.dtype.core in _FP8.split():
        require_950(f"permute of {input_tensor.dtype.core}")
    require_rank(input_tensor, 1, 5)
    axes = [axis_of(input_tensor, dim) for dim in dims]
    in_order = list(range(input_tensor.dim))
    if sorted(axes) != in_order:
        raise rejected(BAD_PARAMETER, f"{list(dims)} does not name each of {input_tensor.dim} axes once")
    return input_tensor if axes == in_order else emit("permute", input_tensor, axes=axes)


@operator
def expand_clone(input: Tensor, shape: Sequence[SymInt], *, valid_shape: Sequence[SymInt] | None = None) -> Tensor:
    """All of the result is valid, the padding of `input` too, unless `valid_shape` says otherwise."""
    require_operand(input, f"{UP_TO_32_BITS} bool")
    sizes = integers(shape, "expand_clone's shape")
    if len(sizes) != input.dim:
        raise rejected(BAD_PARAMETER, f"expand_clone keeps the rank, so {input.shape} cannot become {sizes}")
    wanted = static_shape(sizes)
    if any(size not in (1, target) for size, target in zip(input.shape, wanted, strict=True)):
        raise rejected(BAD_PARAMETER, f"only axes of size 1 expand, so {input.shape} cannot become {wanted}")
    if wanted == input.shape and not valid_shape:
        return emit("clone", input)
    return emit("expand", input, shape=wanted, valid=valid_within(wanted, valid_shape))


def _filler(x: Tensor, mode: str, value: int | float) -> int | float:
    require_operand(x, UP_TO_32_BITS)
    number = number_of(value)
    if isinstance(number, float) and not x.dtype.is_float:
        raise rejected(WRONG_VALUE, f"a tensor of {x.dtype.core} must be padded with an int, not {number}")
    if mode != "constant":
        raise rejected(BAD_PARAMETER, f"the only mode of padding is 'constant', got {mode!r}")
    return number


@operator
def pad(x: Tensor, padding: Sequence[int], mode: str = "constant", value: int | float = 0) -> Tensor:
    """`padding` is (0, right) or (0, right, 0, bottom). It is added to the valid box, and so is its size."""
    filler = _filler(x, mode, value)
    amounts = integers(padding, "padding")
    form = "(0, right)" if x.dim == 1 else "(0, right, 0, bottom)"
    if (
        len(amounts) != 2 * min(x.dim, 2)
        or not all(isinstance(n, int) and n >= 0 for n in amounts)
        or any(amounts[::2])
    ):
        raise rejected(BAD_PARAMETER, f"at rank {x.dim}, padding is {form} with nothing negative, got {amounts}")
    growth = [0] * (x.dim - 2) + amounts[::-2]
    shape, valid = ([n + more for n, more in zip(sizes, growth, strict=True)] for sizes in (x.shape, x.valid_shape))
    return emit("pad", x, shape=shape, valid=valid, value=filler)


@operator
def fillpad(x: Tensor, mode: str = "constant", value: int | float = 0) -> Tensor:
    """Sets the padding to `value`, which makes all of the tensor valid."""
    require_rank(x, 1, 2)
    return emit("pad", x, shape=x.shape, value=_filler(x, mode, value))


def _shuffled(operation: str, *rows: Tensor) -> tuple[Tensor, Tensor]:
    require_950(operation)
    for row in rows:
        require_operand(row, UP_TO_32_BITS)
    require_same_dtype(rows[0], rows[-1])
    shape = rows[0].shape
    if shape != rows[-1].shape or shape[-1] % 2:
        shapes = " and ".join(str(row.shape) for row in rows)
        raise rejected(BAD_PARAMETER, f"{operation} takes one shape whose last size is even, got {shapes}")
    require_tile_rank(rows[0])
    for width in get_vec_tile_shapes()[-1:]:
        if len(rows) == 2 and width != shape[-1]:
            raise rejected(BAD_PARAMETER, f"{operation} needs tiles as wide as its operands ({shape[-1]}), got {width}")
        if width % 2:
            raise rejected(BAD_PARAMETER, f"{operation} needs tiles of an even width, got {width}")
    first, second = emit_all(operation, *rows)
    return first, second


@operator
def interleave(input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    """The two halves of the rows `input[0], other[0], input[1], ...`."""
    return _shuffled("interleave", input, other)


@operator
def deinterleave(input: Tensor, other: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The even and the odd elements of rows that come whole, or in two halves."""
    return _shuffled("deinterleave", input) if other is None else _shuffled("deinterleave", input, other)


@operator
def pack(input: Tensor) -> Tensor:
    """The bytes of the whole tensor, padding included, in one row."""
    require_operand(input, _UP_TO_64_BITS)
    return emit("bitcast", emit("reshape", input, shape=[math.prod(input.shape)]), dtype=DT_UINT8)


@operator
def unpack(input: Tensor, dtype: DataType) -> Tensor:
    """A row of bytes as a row of `dtype`."""
    require_operand(input, "uint8")
    require_rank(input, 1, 1)
    if not isinstance(dtype, DataType) or dtype.core not in _UP_TO_64_BITS.split():
        raise rejected(BAD_DTYPE, f"bytes cannot be unpacked to {dtype!r}")
    if input.shape[0] % bytes_of(dtype):
        raise rejected(BAD_PARAMETER, f"{input.shape[0]} bytes are no whole number of {dtype.core}")
    return emit("bitcast", input, dtype=dtype)
