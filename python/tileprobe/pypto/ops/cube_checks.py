"""What the cube unit demands of a matrix multiply."""

from tileprobe import _core
from tileprobe.pypto import config
from tileprobe.pypto.capture import values
from tileprobe.pypto.enums import DataType, TileOpFormat
from tileprobe.pypto.error import WRONG_CALL, WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.platform import is_950
from tileprobe.pypto.tensor import Tensor

BAD_OPERATION = 0xF00007
BAD_SHAPE = 0xF0000B
BAD_TILE = 0xF0000C
BAD_FORMAT = 0xF0000D

FP8 = ("fp8_e4m3", "fp8_e5m2")
_INPUTS = ("fp32", "fp16", "bf16", "int8", "hif8", *FP8)
_OUTPUTS = ("fp32", "fp16", "bf16", "int32", "int8")
_LONGEST_ROW = 65535
_FRACTAL = 16  # Elements.
_BLOCK_BITS = 256
_ACCUMULATOR_BYTES = 4


def require_type(value: object, kind: type, name: str, optional: bool = False) -> None:
    if not isinstance(value, kind) and not (optional and value is None):
        raise rejected(WRONG_TYPE, f"{name} must be a {kind.__name__}, not a {type(value).__name__}")


def is_nz(tensor: Tensor) -> bool:
    return tensor.format is TileOpFormat.TILEOP_NZ


def oriented(tensor: Tensor, transposed: bool) -> list[int]:
    """The shape as it is multiplied."""
    *batch, rows, columns = tensor.shape
    return [*batch, columns, rows] if transposed else [*batch, rows, columns]


def _stated_valid_size(tensor: Tensor, axis: int) -> int | None:
    """The constant that a view was given, or the size of a parameter."""
    binding = values.binding_of(tensor)
    sizes = binding.valid if binding.position is None else binding.shape
    size = sizes[axis] if sizes and not binding.is_written else None
    return size if isinstance(size, int) else None


def product_shape(a: Tensor, b: Tensor, a_trans: bool, b_trans: bool) -> list[int]:
    if a.dim != b.dim or not 2 <= a.dim <= 4:
        raise rejected(WRONG_CALL, f"the matrices must have one rank, from 2 to 4, not shapes {a.shape} and {b.shape}")
    (*a_batch, rows, a_depth), (*b_batch, b_depth, columns) = oriented(a, a_trans), oriented(b, b_trans)
    if a_depth != b_depth:
        raise rejected(
            WRONG_CALL,
            f"K is {a_depth} in the left matrix ({a.shape}, a_trans={a_trans}) "
            f"but {b_depth} in the right one ({b.shape}, b_trans={b_trans})",
        )
    stated = _stated_valid_size(a, -2 if a_trans else -1), _stated_valid_size(b, -1 if b_trans else -2)
    if None not in stated and stated[0] != stated[1]:
        raise rejected(WRONG_CALL, f"K is {stated[0]} in the left matrix's valid shape, but {stated[1]} in the right's")
    if any(1 not in pair and pair[0] != pair[1] for pair in zip(a_batch, b_batch, strict=True)):
        raise rejected(BAD_SHAPE, f"the batch axes {a_batch} and {b_batch} do not broadcast")
    for matrix in (a, b):
        if min(matrix.shape) < 1:
            raise rejected(BAD_SHAPE, f"a matrix of shape {matrix.shape} is empty")
        if matrix.shape[-1] > _LONGEST_ROW and not is_nz(matrix):
            raise rejected(BAD_SHAPE, f"a row of the matrix of shape {matrix.shape} is longer than {_LONGEST_ROW}")
        if matrix.dtype.bits == 4 and matrix.shape[-1] % 2:
            raise rejected(BAD_SHAPE, f"a row of 4-bit elements must have an even length, not {matrix.shape[-1]}")
    return [*map(max, a_batch, b_batch), rows, columns]


def require_dtypes(a: Tensor, b: Tensor, out_dtype: DataType) -> None:
    for matrix in (a, b):
        if is_nz(matrix) and matrix.dtype.core in ("fp32", "fp8_e5m2"):
            raise rejected(WRONG_VALUE, f"a matrix of {matrix.dtype.name} cannot be in the NZ format")
    if a.dtype is not b.dtype and not (a.dtype.core in FP8 and b.dtype.core in FP8):
        raise rejected(WRONG_VALUE, f"the matrices must have one dtype, not {a.dtype.name} and {b.dtype.name}")
    if a.dtype.core not in _INPUTS and not a.dtype.is_fp4:
        raise rejected(WRONG_TYPE, f"matrices of {a.dtype.name} cannot be multiplied")
    if (a.dtype.core in FP8 or a.dtype.is_fp4) and not is_950():
        raise rejected(WRONG_TYPE, f"only the Ascend 950 multiplies matrices of {a.dtype.name}")
    if out_dtype.core not in _OUTPUTS:
        raise rejected(WRONG_TYPE, f"a product cannot be {out_dtype.name}; it can be {', '.join(_OUTPUTS)}")


def require_tile(a: Tensor, b: Tensor, a_trans: bool, b_trans: bool) -> None:
    tile = config.get_cube_tile_shapes()
    sizes = {"m": tile.m, "k": tile.k, "n": tile.n}
    if not any(tile.m + tile.k + tile.n):
        raise rejected(BAD_TILE, "a matrix multiply needs a tile shape: call `pypto.set_cube_tile_shapes` before it")
    for axis, (in_l0, *in_l1) in sizes.items():
        if min(sizes[axis]) < 1 or any(size % in_l0 for size in in_l1):
            raise rejected(BAD_TILE, f"{axis}L1 must be a positive multiple of {axis}L0, but {axis} is {sizes[axis]}")
    shorter, longer = sorted(tile.k[1:])
    if longer < oriented(a, a_trans)[-1] and longer % shorter and not tile.enable_split_k:
        raise rejected(BAD_TILE, f"of the two kL1, {shorter} and {longer}, one must be a multiple of the other")

    block = _BLOCK_BITS // max(a.dtype.bits, 8)
    multiples = {"m": block if a_trans else 1, "k": max(block, _FRACTAL), "n": max(block, _FRACTAL)}
    for matrix, inner in ((a, "m" if a_trans else "k"), (b, "k" if b_trans else "n")):
        if is_nz(matrix):
            multiples[inner] = max(multiples[inner], _BLOCK_BITS // matrix.dtype.bits)
    if is_nz(a):
        multiples["m"] = max(multiples["m"], _FRACTAL)
    for axis, multiple in multiples.items():
        if sizes[axis][0] % multiple:
            raise rejected(
                BAD_TILE, f"{axis}L0 must be a multiple of {multiple} for these matrices, not {sizes[axis][0]}"
            )


def overfilled_buffer(a: Tensor, b: Tensor, a_trans: bool, b_trans: bool) -> str | None:
    """The first buffer that the tile, cut to the matrices, is too large for. The vendor's front end lets that pass."""
    tile = config.get_cube_tile_shapes()
    width = max(a.dtype.bits // 8, 1)
    unit = 2 * _FRACTAL if width == 1 else _FRACTAL
    whole = (*oriented(a, a_trans)[-2:], oriented(b, b_trans)[-1])
    (m0, m1), (k0, ka, kb), (n0, n1) = (
        [-(-min(size, extent) // unit) * unit for size in sizes]
        for sizes, extent in zip((tile.m, tile.k, tile.n), whole, strict=True)
    )
    for buffer, needed in (
        ("L0A", m0 * k0 * width),
        ("L0B", k0 * n0 * width),
        ("L0C", m0 * n0 * _ACCUMULATOR_BYTES),
        ("L1", (m1 * ka + kb * n1) * width),
    ):
        if needed > (room := _core.memory_bytes(buffer, is_950())):
            return f"{buffer}: it needs {needed / 1024:g} KiB of {room // 1024}"
    return None
