"""Picking elements: by indices, by a pattern, or by their side of a diagonal."""

from __future__ import annotations

from tileprobe.pypto.capture.emit import constant, emit, operator
from tileprobe.pypto.capture.values import binding_of
from tileprobe.pypto.config import get_vec_tile_shapes
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import UNKNOWN, rejected
from tileprobe.pypto.ops.checks import (
    BAD_PARAMETER,
    INDICES,
    NUMBERS,
    axis_of,
    require_cover,
    require_dtype,
    require_nd,
    require_operand,
    require_rank,
    require_tensor,
)
from tileprobe.pypto.symbolic_scalar import SymInt
from tileprobe.pypto.tensor import Tensor

__all__ = ["gather", "gathermask", "index_select", "tril", "triu"]

_WORDS = f"{NUMBERS} uint16 uint32"
# Which element of how many each mode of `gathermask` keeps.
_PATTERNS = {1: (0, 2), 2: (1, 2), 3: (0, 4), 4: (1, 4), 5: (2, 4), 6: (3, 4), 7: (0, 1)}


@operator
def gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    axis = axis_of(input, dim)
    require_cover(input, index, but_along=axis)
    for tensor, names in ((input, _WORDS), (index, INDICES)):
        require_nd(tensor)
        require_dtype(tensor, names)
        require_rank(tensor, 1, 5)
    return emit("gather", input, index, axis=axis)


@operator(dynamic=True)
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The one or two axes of `index` take the place of `dim`."""
    require_operand(input, f"{_WORDS} int8 uint8", on_950="bool fp8_e4m3 fp8_e5m2 fp8_e8m0")
    require_operand(index, INDICES)
    require_rank(index, 1, 2)
    return emit("index_select", input, index, axis=axis_of(input, dim))


@operator
def gathermask(self: Tensor, pattern_mode: int) -> Tensor:
    require_operand(self, _WORDS)
    if pattern_mode not in _PATTERNS:
        raise rejected(BAD_PARAMETER, f"gathermask has the modes 1 to {len(_PATTERNS)}, not {pattern_mode}")
    first, step = _PATTERNS[pattern_mode]
    for what, shape in (("shape", self.shape), ("tile", get_vec_tile_shapes())):
        if shape and shape[-1] % step:
            raise rejected(
                BAD_PARAMETER, f"mode {pattern_mode} needs the {what} {shape} to end in a multiple of {step}"
            )
    return emit("decimate", self, axis=self.dim - 1, first=first, step=step)


@operator
def triu(input: Tensor, diagonal: SymInt = 0) -> Tensor:
    return _triangle(input, diagonal, upper=True)


@operator
def tril(input: Tensor, diagonal: SymInt = 0) -> Tensor:
    return _triangle(input, diagonal, upper=False)


@operator(dynamic=True)
def gather_in_ub(param: Tensor, indices: Tensor, block_table: Tensor, block_size: int, axis: int) -> Tensor:
    """Rows of a paged cache. As upstream, it takes rows whatever `axis` says."""
    return _paged_rows(param, indices, block_table, block_size, require_tensor(param).shape[-1])


@operator(dynamic=True, tiled=False)
def gather_in_l1(
    src: Tensor, indices: Tensor, block_table: Tensor, block_size: int, size: int, is_b_matrix: bool, is_trans: bool
) -> Tensor:
    """The first `size` columns of rows of a paged cache. The flags only choose a layout for the matmul to come."""
    width = require_tensor(src).shape[-1]
    if isinstance(width, int) and size > width:
        raise rejected(UNKNOWN, f"gather_in_l1 cannot take {size} of {width} columns")
    return _paged_rows(src, indices, block_table, block_size, size)


def _triangle(input: Tensor, diagonal: SymInt, upper: bool) -> Tensor:
    require_nd(input)
    require_dtype(input, f"{NUMBERS} int8", on_950="uint16 uint32")
    require_rank(input, 2, 5)
    return emit("triangle", input, diagonal=diagonal, upper=upper)


def _paged_rows(cache: Tensor, tokens: Tensor, table: Tensor, block_size: int, width: SymInt) -> Tensor:
    """Token t lies in row `table[t // block_size] * block_size + t % block_size`."""
    shapes = [require_tensor(tensor).shape for tensor in (cache, tokens, table)]
    if any(len(shape) != 2 for shape in shapes) or (isinstance(shapes[1][0], int) and shapes[1][0] != 1):
        raise rejected(UNKNOWN, f"a paged gather takes three matrices, with one row of indices; got {shapes}")
    if block_size < 1:
        raise rejected(BAD_PARAMETER, f"a block cannot hold {block_size} tokens")
    for tensor in (tokens, table):
        require_dtype(tensor, INDICES)

    # The hardware adds the row to the address of a view, so the view's own height is no limit.
    binding = binding_of(cache)
    memory, (top, left) = binding.cut_from if binding.cut_from and not binding.is_written else (cache, [0, 0])
    wide = DataType.DT_INT64
    count, valid_count = tokens.shape[1], tokens.valid_shape[1]
    tokens, size = emit("cast", tokens, dtype=wide), constant(block_size, wide)
    pages = emit("div", tokens, size)
    blocks = emit("cast", emit("gather", table, pages, axis=1), dtype=wide)
    rows = emit("add", tokens, emit("mul", emit("sub", blocks, pages), size))
    rows = emit("reshape", emit("add", rows, constant(top, wide)), shape=[count], valid=[valid_count])
    picked = emit("index_select", memory, rows, axis=0)
    return emit("view", picked, shape=[count, width], offsets=[0, left], valid=[valid_count, cache.valid_shape[1]])
