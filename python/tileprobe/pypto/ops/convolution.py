"""Convolution: the windows become columns, and a matrix multiply does the rest."""

import math
from typing import Any

from tileprobe.pypto.capture.emit import emit, operator
from tileprobe.pypto.enums import DT_BF16, DT_FP32, ConvReLuType, DataType
from tileprobe.pypto.error import WRONG_CALL, WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.ops.convolution_checks import Axis, require_geometry, require_tile
from tileprobe.pypto.ops.cube_checks import require_type
from tileprobe.pypto.platform import is_950
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt
from tileprobe.pypto.tensor import Tensor

__all__ = ["conv"]

_EXTRAS = ("bias_tensor", "relu_type", "scale", "scale_tensor")  # The vendor takes the scales, and ignores them.


@operator(tiled=False)
def conv(
    input_conv: Tensor,
    weight: Tensor,
    out_dtype: DataType,
    strides: list[int],
    paddings: list[SymInt],
    dilations: list[int],
    *,
    groups: int = 1,
    transposed: bool = False,
    output_paddings: list[int] | None = None,
    extend_params: dict[str, Any] | None = None,
) -> Tensor:
    """Over 1 to 3 axes. `paddings` has two entries for each: before and after."""
    require_type(input_conv, Tensor, "input_conv")
    require_type(weight, Tensor, "weight")
    require_type(out_dtype, DataType, "out_dtype")
    require_type(groups, int, "groups")
    require_type(output_paddings, list, "output_paddings", optional=True)
    if input_conv.dim != weight.dim or not 3 <= weight.dim <= 5:
        raise rejected(
            WRONG_CALL, f"the shapes must have one rank, from 3 to 5, not {input_conv.shape} and {weight.shape}"
        )
    if weight.dtype.core not in ("fp32", "fp16", "bf16") or not input_conv.dtype is weight.dtype is out_dtype:
        given = ", ".join(dtype.name for dtype in (input_conv.dtype, weight.dtype, out_dtype))
        raise rejected(WRONG_VALUE, f"input, weight and result must be all FP32, all FP16 or all BF16, not {given}")
    bias, relu = _extras(extend_params, weight)
    if transposed:
        raise rejected(WRONG_CALL, "PyPTO has no transposed convolution")
    axes = _axes(input_conv, weight, strides, paddings, dilations)
    require_geometry(input_conv.shape, weight.shape, axes, groups, out_dtype)
    require_tile(weight.shape, axes, groups, out_dtype, bias is not None)

    columns = emit(
        "unfold",
        input_conv,
        window=[axis.window for axis in axes],
        strides=strides,
        dilations=dilations,
        paddings=[padding for axis in axes for padding in axis.paddings],
        groups=groups,
    )
    filters = weight.shape[0]
    rows = emit("reshape", weight, shape=[1, groups, filters // groups, math.prod(weight.shape[1:])])
    start = [] if bias is None else [emit("reshape", bias, shape=[1, groups, filters // groups, 1])]
    sums = emit("matmul", rows, columns, *start, dtype=DT_FP32 if relu else out_dtype)
    if relu:
        sums = emit("cast", emit("relu", sums), dtype=out_dtype)
    batch, _, *places = input_conv.valid_shape
    windows = [axis.windows_in(SymbolicScalar(size)) for axis, size in zip(axes, places, strict=True)]
    shape = [input_conv.shape[0], filters, *(axis.windows for axis in axes)]
    return emit("reshape", sums, shape=shape, valid=[batch, weight.valid_shape[0], *windows])


def _extras(extend_params: dict[str, Any] | None, weight: Tensor) -> tuple[Tensor | None, bool]:
    """The bias, and whether ReLU follows."""
    require_type(extend_params, dict, "extend_params", optional=True)
    given = extend_params or {}
    if unknown := given.keys() - _EXTRAS:
        raise rejected(WRONG_TYPE, f"extend_params has no key {unknown.pop()!r}; it has {', '.join(_EXTRAS)}")
    bias, relu = given.get("bias_tensor"), given.get("relu_type", ConvReLuType.NO_RELU)
    require_type(bias, Tensor, "bias_tensor", optional=True)
    require_type(relu, ConvReLuType, "relu_type")
    if bias is not None:
        dtype = DT_FP32 if weight.dtype is DT_BF16 and not is_950() else weight.dtype
        if bias.dtype is not dtype:
            raise rejected(WRONG_VALUE, f"bias_tensor must be {dtype.name} here, not {bias.dtype.name}")
        if bias.is_dynamic or bias.shape[:1] != weight.shape[:1] or math.prod(bias.shape[1:]) != 1:
            raise rejected(WRONG_VALUE, f"bias_tensor must have the shape {weight.shape[:1]}, not {bias.shape}")
    return bias, relu is ConvReLuType.RELU


def _axes(
    input: Tensor, weight: Tensor, strides: list[int], paddings: list[SymInt], dilations: list[int]
) -> list[Axis]:
    rank = weight.dim - 2
    for name, sizes, count in (
        ("strides", strides, rank),
        ("paddings", paddings, 2 * rank),
        ("dilations", dilations, rank),
    ):
        require_type(sizes, list, name)
        if len(sizes) != count:
            raise rejected(
                WRONG_VALUE, f"{name} must have {count} entries for a convolution of {rank} axes, not {sizes}"
            )
    # The vendor takes 0 for a padding that is known only at run time.
    known = [SymbolicScalar(padding).constant or 0 for padding in paddings]
    pairs = zip(known[::2], known[1::2], strict=True)
    return list(map(Axis, input.shape[2:], weight.shape[2:], map(int, strides), map(int, dilations), pairs))
