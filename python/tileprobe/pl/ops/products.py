"""Matrix products. They accumulate in FP32, or INT32 for integers, and that is the result until a store narrows it."""

from collections.abc import Callable
from typing import Any

from tileprobe.pl import memory, scalars
from tileprobe.pl.emit import current, emit, write
from tileprobe.pl.enums import DataType, MemorySpace
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.defining import (
    choice,
    define,
    differ,
    exceeds,
    require_alike,
    require_dtype,
    require_rank,
    shown,
    static,
)
from tileprobe.pl.ops.operands import compute, converted, ramp
from tileprobe.pl.ops.regions import note, noted, reshaped, stated_valid, with_rank
from tileprobe.pl.values import Int, Scalar, Shaped, Tensor, Tile

_VECTOR_ROWS = 16  # The result of `gemv` takes up so many.
_SCALE_GROUP = 32  # Elements of K share a scale.
_PHASES = ("unspecified", "partial", "final")


def _product(
    lhs: Shaped, rhs: Shaped, start: Shaped | None = None, a_trans: bool = False, b_trans: bool = False
) -> Any:
    require_alike(lhs, rhs)
    require_rank(lhs, 2)
    require_rank(rhs, 2)
    if isinstance(lhs, Tile):
        if a_trans or b_trans:
            raise rejected("a tile is transposed by pl.tile.transpose_view, and not by a flag")
        left, right = stated_valid(lhs), stated_valid(rhs)
        if left and right and exceeds(left[-1], right[-2]):
            raise rejected(f"the valid shape {shown(right)} of its right operand does not cover the K of {shown(left)}")
    dtype = DataType.FP32 if lhs.dtype.is_float() else DataType.INT32
    if start is not None and start.dtype != dtype:
        raise rejected(f"a product of {lhs.dtype.name} is added in {dtype.name}, and not to {start.dtype.name}")
    rank = max(lhs.rank, rhs.rank, start.rank if start else 0)
    return emit(
        "matmul",
        with_rank(lhs, rank),
        with_rank(rhs, rank),
        *([start] if start else []),
        dtype=dtype,
        a_trans=a_trans or None,
        b_trans=b_trans or None,
        into=MemorySpace.Acc if isinstance(lhs, Tile) else MemorySpace.DDR,
    )


def _accumulated(acc: Shaped, product: Callable[[Shaped | None], Any], starts_afresh: Int | None = None) -> Any:
    """A tile accumulates in place, and so does the tile of which it is a slice."""
    if isinstance(starts_afresh, Scalar):
        result = emit("clone", acc, into=memory.space_of(acc))
        _, blocks = current().add("if", [], {"condition": scalars.expr_of(starts_afresh)})
        for block, start in zip(blocks, (None, acc), strict=True):
            with current().inside(block):
                write("move", result, _as_large_as(acc, product(start)))
    else:
        result = _as_large_as(acc, product(None if starts_afresh else acc))
    declared = current().declared
    is_new_value = current().is_dump and declared and not declared.memref  # Until a pass gives the two one buffer.
    if isinstance(acc, Tile):
        if not is_new_value:
            write("move", acc, result)
        if part := noted(acc, "part_of"):
            memory.write_box(part[0], result, part[1])
    return result


def _as_large_as(acc: Shaped, product: Shaped) -> Any:
    product = with_rank(product, acc.rank)
    if any(map(differ, acc.shape, product.shape)):
        raise rejected(f"the product has the shape {shown(product.shape)}, and the accumulator {shown(acc.shape)}")
    return product


@define("matmul tile.batch_matmul")
def matmul(
    lhs: Shaped,
    rhs: Shaped,
    out_dtype: DataType | None = None,
    a_trans: bool = False,
    b_trans: bool = False,
    c_matrix_nz: bool = False,
) -> Any:
    if isinstance(lhs, Tensor) and 1 in (lhs.rank, rhs.rank):
        return _with_vectors(lhs, rhs, a_trans, b_trans)
    result = _product(lhs, rhs, None, a_trans, b_trans)
    if isinstance(lhs, Tile) and out_dtype not in (None, result.dtype):
        raise rejected(f"the product of these tiles is {result.dtype.name}; cast it afterwards")
    return note(result, "typed_narrower", isinstance(lhs, Tensor) and (out_dtype or lhs.dtype) != result.dtype)


def _with_vectors(lhs: Shaped, rhs: Shaped, a_trans: bool, b_trans: bool) -> Any:
    if (a_trans and lhs.rank == 1) or (b_trans and rhs.rank == 1):
        raise rejected("a vector cannot be transposed")
    right = reshaped(rhs, [*rhs.shape, 1]) if rhs.rank == 1 else rhs
    result = _product(with_rank(lhs, 2), right, None, a_trans, b_trans)
    return reshaped(result, [extent for extent, side in zip(result.shape, (lhs, rhs), strict=True) if side.rank > 1])


@define("matmul_acc tile.batch_matmul_acc")
def matmul_acc(
    acc: Shaped, lhs: Shaped, rhs: Shaped, a_trans: Any = False, b_trans: bool = False, init_cond: Int | None = None
) -> Any:
    if isinstance(a_trans, Scalar) or (a_trans and current().call == "tile.matmul_acc"):  # The fourth operand there.
        a_trans, init_cond = False, a_trans
    return _accumulated(acc, lambda start: _product(lhs, rhs, start, a_trans, b_trans), init_cond)


def _bias(bias: Tile, rhs: Tile) -> Tile:
    if bias.rank != 2 or any(map(differ, bias.shape, [1, rhs.shape[-1]])):
        raise rejected(f"the bias must have the shape {shown([1, rhs.shape[-1]])}, and has {shown(bias.shape)}")
    return bias


@define("tile.matmul_bias")
def matmul_bias(lhs: Tile, rhs: Tile, bias: Tile) -> Any:
    return _product(lhs, rhs, _bias(bias, rhs))


def _vector_product(lhs: Tile, rhs: Tile, start: Shaped | None, phase: object) -> Any:
    choice(phase, _PHASES, "phase")
    require_dtype(lhs.dtype, "INT8 FP16 BF16 FP32")
    if lhs.shape[:-1] != [1]:
        raise rejected(f"its left operand must be one row, and has the shape {shown(lhs.shape)}")
    row = _product(lhs, rhs, start and memory.part(start, [1, start.shape[-1]], [0, 0]))
    return memory.part(row, [_VECTOR_ROWS, row.shape[-1]], [0, 0])


@define("tile.gemv")
def gemv(lhs: Tile, rhs: Tile, acc_phase: object = _PHASES[0]) -> Any:
    return _vector_product(lhs, rhs, None, acc_phase)


@define("tile.gemv_acc")
def gemv_acc(acc: Tile, lhs: Tile, rhs: Tile, acc_phase: object = _PHASES[0]) -> Any:
    return _accumulated(acc, lambda start: _vector_product(lhs, rhs, start, acc_phase))


@define("tile.gemv_bias")
def gemv_bias(lhs: Tile, rhs: Tile, bias: Tile, acc_phase: object = _PHASES[0]) -> Any:
    return _vector_product(lhs, rhs, _bias(bias, rhs), acc_phase)


def _scaled(x: Tile, scales: Tile, axis: int) -> Any:
    require_rank(x, 2, 2)
    require_dtype(x.dtype, "FP8E4M3FN")
    require_dtype(scales.dtype, "FP8E8M0")
    wanted = static(x.shape)
    depth, wanted[axis] = wanted[axis], -(-wanted[axis] // _SCALE_GROUP)
    if scales.shape != wanted:
        raise rejected(f"the scales of {shown(x.shape)} must have the shape {wanted}, and have {shown(scales.shape)}")
    spread = emit("index_select", scales, compute("div", ramp(depth), _SCALE_GROUP), axis=axis)
    return emit("mul", converted(x, DataType.FP32), converted(spread, DataType.FP32))


@define("tile.matmul_mx")
def matmul_mx(lhs: Tile, lhs_scale: Tile, rhs: Tile, rhs_scale: Tile) -> Any:
    return _product(_scaled(lhs, lhs_scale, 1), _scaled(rhs, rhs_scale, 0))


@define("tile.matmul_mx_acc")
def matmul_mx_acc(acc: Tile, lhs: Tile, lhs_scale: Tile, rhs: Tile, rhs_scale: Tile) -> Any:
    return _accumulated(acc, lambda start: _product(_scaled(lhs, lhs_scale, 1), _scaled(rhs, rhs_scale, 0), start))


@define("tile.matmul_mx_bias")
def matmul_mx_bias(lhs: Tile, lhs_scale: Tile, rhs: Tile, rhs_scale: Tile, bias: Tile) -> Any:
    return _product(_scaled(lhs, lhs_scale, 1), _scaled(rhs, rhs_scale, 0), _bias(bias, rhs))


@define("tile.tget_scale_addr")
def tget_scale_addr(dst_scale: Tile, src: Tile) -> Any:
    """Only places the scales."""
    return dst_scale
