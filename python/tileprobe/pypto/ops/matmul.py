"""Matrix multiply. The NZ format changes no values."""

from typing import Any

from tileprobe.pypto import config
from tileprobe.pypto.capture.emit import emit, operator
from tileprobe.pypto.enums import DT_FP4_E2M1, DT_FP8E8M0, DT_FP32, DT_INT8, DT_INT32, DataType
from tileprobe.pypto.error import WRONG_CALL, WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.ops import cube_checks
from tileprobe.pypto.ops.cube_checks import BAD_OPERATION, BAD_SHAPE, BAD_TILE, oriented, require_type
from tileprobe.pypto.ops.cube_extras import Extras
from tileprobe.pypto.ops.fp4 import from_fp4
from tileprobe.pypto.tensor import Tensor

__all__ = ["matmul", "scaled_mm"]

_MX_BLOCK = 32  # Elements along K that share a scale. Scales come in pairs.


@operator(tiled=False)
def matmul(
    input: Tensor,
    mat2: Tensor,
    out_dtype: DataType,
    *,
    a_trans: bool = False,
    b_trans: bool = False,
    c_matrix_nz: bool = False,
    extend_params: dict[str, Any] | None = None,
) -> Tensor:
    extras = _checked(input, mat2, out_dtype, a_trans, b_trans, c_matrix_nz, extend_params)
    if input.dtype.is_fp4:
        return _product(from_fp4(input), from_fp4(mat2), out_dtype, a_trans, b_trans, extras)
    overfills = cube_checks.overfilled_buffer(input, mat2, a_trans, b_trans)
    return _product(input, mat2, out_dtype, a_trans, b_trans, extras, overfills)


@operator(tiled=False)
def scaled_mm(
    mat_a: Tensor,
    mat_b: Tensor,
    out_dtype: DataType,
    scale_a: Tensor,
    scale_b: Tensor,
    *,
    a_trans: bool = False,
    b_trans: bool = False,
    scale_a_trans: bool = False,
    scale_b_trans: bool = False,
    c_matrix_nz: bool = False,
    extend_params: dict[str, Any] | None = None,
) -> Tensor:
    """The product of two matrices in which each 32 elements along K have a power of two as their scale."""
    extras = _checked(mat_a, mat_b, out_dtype, a_trans, b_trans, c_matrix_nz, extend_params)
    if mat_a.dtype.core not in cube_checks.FP8 and mat_a.dtype is not DT_FP4_E2M1:
        code = WRONG_CALL if mat_a.dtype.is_fp4 else WRONG_TYPE
        raise rejected(code, f"scaled_mm takes DT_FP8E4M3, DT_FP8E5M2 and DT_FP4_E2M1, not {mat_a.dtype.name}")
    if extras.scale_tensor is not None and extras.scale_tensor.dim != 2:
        raise rejected(WRONG_CALL, f"scaled_mm takes a scale_tensor of 2 axes, not of {extras.scale_tensor.dim}")
    tile = config.get_cube_tile_shapes()
    if tile.k[0] % (2 * _MX_BLOCK):
        raise rejected(BAD_TILE, f"scaled_mm needs kL0 to be a multiple of {2 * _MX_BLOCK}, not {tile.k[0]}")
    if tile.enable_split_k and mat_a.dim > 2:
        raise rejected(BAD_OPERATION, "scaled_mm does not take enable_split_k with batch axes")
    a = _dequantised(mat_a, a_trans, scale_a, scale_a_trans, "scale_a")
    b = _dequantised(mat_b, not b_trans, scale_b, not scale_b_trans, "scale_b")
    return _product(a, b, out_dtype, a_trans, b_trans, extras)


@operator(tiled=False)
def transposed_batchmatmul(tensor_a: Tensor, tensor_b: Tensor, out_dtype: DataType) -> Tensor:
    """[M, B, K] by [B, K, N] gives [M, B, N]. Padding counts as data."""
    _require_types(tensor_a, tensor_b, out_dtype)
    if (tensor_a.dim, tensor_b.dim) != (3, 3) or tensor_a.shape[1:] != tensor_b.shape[:2]:
        raise rejected(
            BAD_SHAPE, f"the shapes must be [M, B, K] and [B, K, N], not {tensor_a.shape} and {tensor_b.shape}"
        )
    cube_checks.require_dtypes(tensor_a, tensor_b, out_dtype)
    a, b = (emit("reshape", matrix, shape=matrix.shape) for matrix in (tensor_a, tensor_b))
    product = emit("matmul", emit("permute", a, axes=[1, 0, 2]), b, dtype=out_dtype, cube_tile=_tile_hint())
    return emit("permute", product, axes=[1, 0, 2])


def _require_types(a: Tensor, b: Tensor, out_dtype: DataType) -> None:
    require_type(a, Tensor, "the left matrix")
    require_type(b, Tensor, "the right matrix")
    require_type(out_dtype, DataType, "out_dtype")


def _checked(
    a: Tensor,
    b: Tensor,
    out_dtype: DataType,
    a_trans: bool,
    b_trans: bool,
    c_matrix_nz: bool,
    extend_params: dict[str, Any] | None,
) -> Extras:
    _require_types(a, b, out_dtype)
    for name, flag in {"a_trans": a_trans, "b_trans": b_trans, "c_matrix_nz": c_matrix_nz}.items():
        require_type(flag, bool, name, optional=True)
    extras = Extras.of(extend_params)
    shape = cube_checks.product_shape(a, b, a_trans, b_trans)
    if c_matrix_nz:
        raise rejected(WRONG_VALUE, "a product cannot be in the NZ format")
    cube_checks.require_dtypes(a, b, out_dtype)
    cube_checks.require_tile(a, b, a_trans, b_trans)
    extras.check(a.dtype, out_dtype, shape, config.get_cube_tile_shapes().enable_split_k)
    return extras


def _tile_hint() -> list[int]:
    tile = config.get_cube_tile_shapes()
    return tile.m + tile.k + tile.n


def _product(
    a: Tensor,
    b: Tensor,
    out_dtype: DataType,
    a_trans: bool,
    b_trans: bool,
    extras: Extras,
    overfills: str | None = None,
) -> Tensor:
    tile = config.get_cube_tile_shapes()
    accumulator = DT_INT32 if a.dtype is DT_INT8 else DT_FP32
    sums = emit(
        "matmul",
        a,
        b,
        *([] if extras.bias_tensor is None else [extras.bias_tensor]),
        dtype=accumulator if extras.follows_sum else out_dtype,
        a_trans=a_trans or None,
        b_trans=b_trans or None,
        split_k=min(tile.k[1:]) if tile.enable_split_k and accumulator is DT_FP32 else None,  # Integers have no order.
        tf32=extras.tf32,
        cube_tile=_tile_hint(),
        overfills=overfills,
    )
    return extras.finish(sums, out_dtype)


def _dequantised(matrix: Tensor, k_first: bool, scale: Tensor, scale_k_first: bool, name: str) -> Tensor:
    """The matrix times its scales, in FP32. `k_first` says that K is not the last axis."""
    require_type(scale, Tensor, name)
    lines, depth = oriented(matrix, k_first)[-2:]
    pairs = -(-depth // (2 * _MX_BLOCK))
    wanted = [pairs, lines, 2] if scale_k_first else [lines, pairs, 2]
    if scale.shape != wanted:
        raise rejected(WRONG_CALL, f"{name} must have the shape {wanted} for this matrix, not {scale.shape}")
    if scale.dtype is not DT_FP8E8M0:
        raise rejected(WRONG_TYPE, f"{name} must be DT_FP8E8M0, not {scale.dtype.name}")

    factors = emit("cast", scale, dtype=DT_FP32)
    if scale_k_first:
        factors = emit("permute", factors, axes=[1, 0, 2])
    factors = emit("reshape", factors, shape=[lines, 2 * pairs, 1])
    factors = emit("expand", factors, shape=[lines, 2 * pairs, _MX_BLOCK])
    factors = emit("reshape", factors, shape=[lines, 2 * pairs * _MX_BLOCK])
    factors = emit("view", factors, shape=[lines, depth], offsets=[0, 0])
    if k_first:
        factors = emit("permute", factors, axes=[1, 0])
    values = from_fp4(matrix) if matrix.dtype.is_fp4 else emit("cast", matrix, dtype=DT_FP32)
    return emit("mul", values, factors)
