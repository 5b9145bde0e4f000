"""What vector operations demand of their operands. Types are named as `DataType.core` names them."""

from __future__ import annotations

import math
import operator
from typing import Any, SupportsFloat, SupportsIndex

from tileprobe.pypto.capture.emit import constant, emit
from tileprobe.pypto.config import get_vec_tile_shapes
from tileprobe.pypto.element import Element
from tileprobe.pypto.enums import DataType, TileOpFormat
from tileprobe.pypto.error import WRONG_TYPE, rejected
from tileprobe.pypto.platform import is_950
from tileprobe.pypto.symbolic_scalar import SymbolicScalar
from tileprobe.pypto.tensor import Tensor

BAD_PARAMETER = 0xFC0000
BAD_DTYPE = 0xFC0001
BAD_RANK = 0xFC0002
BAD_ALIGNMENT = 0xFC1001

FLOATS = "fp32 fp16 bf16"
NUMBERS = f"{FLOATS} int32 int16"
INDICES = "int32 int64"
MOST_ELEMENTS = 2**31 - 1

Scalar = int | float | Element | SymbolicScalar


def require_tensor(value: object) -> Tensor:
    if not isinstance(value, Tensor):
        raise rejected(WRONG_TYPE, f"expected a pypto.Tensor, got {type(value).__name__}")
    return value


def require_dtype(tensor: Tensor, names: str, on_950: str = "") -> None:
    """`on_950` names the further types that the Ascend 950 takes."""
    allowed = f"{names} {on_950 if is_950() else ''}".split()
    actual = require_tensor(tensor).dtype.core
    if actual not in allowed:
        elsewhere = " (only the Ascend 950 does)" if actual in on_950.split() else ""
        raise rejected(BAD_DTYPE, f"the operation does not take {actual}{elsewhere}; it takes {', '.join(allowed)}")


def require_rank(tensor: Tensor, least: int = 1, most: int = 4) -> None:
    """Also refuses a tensor of too many elements."""
    shape = require_tensor(tensor).shape
    if not least <= len(shape) <= most:
        ranks = str(least) if least == most else f"{least} to {most}"
        raise rejected(BAD_RANK, f"the operation takes tensors of rank {ranks}, got shape {shape}")
    if math.prod(size for size in shape if isinstance(size, int) and size > 0) > MOST_ELEMENTS:
        raise rejected(BAD_PARAMETER, f"shape {shape} has more than {MOST_ELEMENTS} elements")


def require_nd(tensor: Tensor) -> None:
    if require_tensor(tensor).format == TileOpFormat.TILEOP_NZ:
        raise rejected(BAD_PARAMETER, "a vector operation does not take a tensor in the NZ format")


def require_operand(tensor: Tensor, names: str, on_950: str = "") -> None:
    """The usual demands together: the ND format, one of these types, and a rank of 1 to 4."""
    require_nd(tensor)
    require_dtype(tensor, names, on_950)
    require_rank(tensor)


def require_same_dtype(a: Tensor, b: Tensor) -> None:
    if require_tensor(a).dtype != require_tensor(b).dtype:
        raise rejected(BAD_DTYPE, f"the operands must have one dtype, got {a.dtype.core} and {b.dtype.core}; cast one")


def require_same_rank(*operands: object) -> None:
    """Scalars among the operands are passed over."""
    shapes = [operand.shape for operand in operands if isinstance(operand, Tensor)]
    if len({len(shape) for shape in shapes}) > 1:
        raise rejected(BAD_RANK, f"the operands must have one rank, got shapes {' and '.join(map(str, shapes))}")


def require_cover(tensor: Tensor, index: Tensor, but_along: int | None = None) -> None:
    """`tensor` must have an element at each position of `index`."""
    require_same_rank(require_tensor(tensor), require_tensor(index))
    if any(index.shape[axis] > size for axis, size in enumerate(tensor.shape) if axis != but_along):
        raise rejected(BAD_PARAMETER, f"indices of shape {index.shape} reach beyond a tensor of shape {tensor.shape}")


def require_950(what: str) -> None:
    if not is_950():
        raise rejected(BAD_PARAMETER, f"{what} needs the Ascend 950")


def require_tile_rank(tensor: Tensor) -> None:
    """For the operations that take no tile with further axes. `operator` refuses one that is missing."""
    tile = get_vec_tile_shapes()
    if tile and len(tile) != tensor.dim:
        raise rejected(BAD_PARAMETER, f"the tile shape {tile} must have the rank of the operand, which is {tensor.dim}")


def axis_of(tensor: Tensor, dim: int) -> int:
    """`dim` counted from the front."""
    rank = len(require_tensor(tensor).shape)
    if not isinstance(dim, SupportsIndex):
        raise rejected(WRONG_TYPE, f"an axis must be an int, got {type(dim).__name__}")
    if not -rank <= operator.index(dim) < rank:
        raise rejected(BAD_PARAMETER, f"a tensor of rank {rank} has no axis {dim}")
    return operator.index(dim) % rank


def number_of(value: object) -> int | float:
    """The Python number in an Element, a NumPy scalar or the like."""
    held: Any = value.value if isinstance(value, Element) else value
    held = held.item() if getattr(held, "ndim", None) == 0 else held
    if isinstance(held, SupportsIndex):
        return operator.index(held)
    if isinstance(held, SupportsFloat):
        return float(held)
    raise rejected(WRONG_TYPE, f"expected a number, got {type(value).__name__}")


def scalar_operand(value: Scalar, dtype: DataType, *, truncate: bool = False) -> Tensor:
    """A float stays unrounded, and an int that is too big wraps. Integer types take a float only with `truncate`."""
    if isinstance(value, SymbolicScalar):
        return constant(value, dtype)
    number = number_of(value)
    if dtype.is_float:
        return constant(float(number), dtype)
    if isinstance(number, float) and not (truncate and math.isfinite(number)):
        raise rejected(WRONG_TYPE, f"the float {number} does not go with an {dtype.core} tensor; cast the tensor")
    if dtype.core == "bool":
        return constant(int(number != 0), dtype)
    span = 2**dtype.bits
    lowest = 0 if dtype.core.startswith("uint") and dtype.bits < 64 else -span // 2  # The graph's integers are int64.
    return constant((int(number) - lowest) % span + lowest, dtype)


def as_operand(value: Tensor | Scalar, like: Tensor, *, truncate: bool = False) -> Tensor:
    """A tensor as it is, and a scalar as a constant of `like`'s dtype."""
    return value if isinstance(value, Tensor) else scalar_operand(value, require_tensor(like).dtype, truncate=truncate)


def broadcast_together(*operands: Tensor) -> list[Tensor]:
    """Raises lower ranks by a reshape, as upstream does, which makes all of such an operand valid."""
    shapes = [list(operand.shape) for operand in operands]
    rank = max(map(len, shapes))
    raised = [[1] * (rank - len(shape)) + shape for shape in shapes]
    if any(len(set(sizes) - {1}) > 1 for sizes in zip(*raised, strict=True)):
        raise rejected(BAD_PARAMETER, f"shapes {' and '.join(str(s) for s in shapes if s)} do not broadcast")
    return [
        operand if len(shape) in (0, rank) else emit("reshape", operand, shape=wanted)
        for operand, shape, wanted in zip(operands, shapes, raised, strict=True)
    ]


def operand_pair(
    left: Tensor | Scalar, right: Tensor | Scalar, names: str, on_950: str = "", *, truncate: bool = False
) -> list[Tensor]:
    """The checked operands of a binary operation, of which one may be a scalar."""
    tensors = [operand for operand in (left, right) if isinstance(operand, Tensor)]
    if not tensors:
        raise rejected(WRONG_TYPE, "at least one operand must be a pypto.Tensor")
    require_same_dtype(tensors[0], tensors[-1])
    for tensor in tensors:
        require_operand(tensor, names, on_950)
    return broadcast_together(*(as_operand(operand, tensors[0], truncate=truncate) for operand in (left, right)))
