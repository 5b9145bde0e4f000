"""The vendor's quantising operators that goldens use, by their documented formulas."""

from typing import Any

import torch

from tileprobe._unsupported import unsupported
from tileprobe.torch_npu.elements import decode, encode, largest

__all__ = ["npu_dtype_cast", "npu_dynamic_quant", "npu_quant_matmul", "npu_quantize", "npu_trans_quant_param"]

# A packed parameter holds the top 19 bits of an fp32 scale, a 9-bit offset, and a mark.
_DROPPED_BITS = 13
_SCALE_MASK = 0xFFFFE000
_OFFSET_SHIFT = 37
_OFFSET_MASK = 0x1FF
_MARK = 1 << 46
_MX_GROUP = 32


def npu_dtype_cast(input: Any, dtype: Any, input_dtype: Any = None) -> Any:
    if isinstance(dtype, torch.dtype) and input_dtype in (None, input.dtype):
        return input.to(dtype)
    return encode(decode(input, input_dtype), dtype)


def npu_quantize(input: Any, scales: Any, zero_points: Any, dtype: Any, axis: int = 1, div_mode: bool = True) -> Any:
    if not div_mode and axis != -2:
        axis = -1

    def along_axis(values: Any) -> Any:
        trailing = input.dim() - 1 - axis % max(input.dim(), 1)
        return values.float().reshape(-1, *[1] * trailing) if values.dim() == 1 else values.float()

    scaled = input.float() / along_axis(scales) if div_mode else input.float() * along_axis(scales)
    return encode(scaled if zero_points is None else scaled + along_axis(zero_points), dtype)


def npu_dynamic_quant(
    input: Any,
    *,
    smooth_scales: Any = None,
    group_index: Any = None,
    dst_type: Any = None,
    quant_mode: str = "pertoken",
) -> tuple[Any, Any]:
    """Scales each row so that its largest magnitude is the type's. Also gives the factors that undo this."""
    if quant_mode != "pertoken":
        raise unsupported(f"torch_npu.npu_dynamic_quant with quant_mode={quant_mode!r}")
    dtype = torch.int8 if dst_type is None else dst_type
    wide = input.float()
    if smooth_scales is not None and group_index is not None:
        rows = torch.arange(wide.shape[:-1].numel())
        smooth_scales = smooth_scales[torch.bucketize(rows, group_index.long(), right=True)].reshape(wide.shape)
    if smooth_scales is not None:
        wide = wide * smooth_scales.float()
    scale = wide.abs().amax(-1, keepdim=True) / largest(dtype)
    return encode(torch.where(scale == 0, 0.0, wide / scale), dtype), scale.squeeze(-1)


def npu_trans_quant_param(scale: Any, offset: Any = None, round_mode: int = 0) -> Any:
    bits = scale.float().contiguous().view(torch.int32).long()
    if round_mode:
        bits = bits + ((1 << _DROPPED_BITS - 1) - 1) + (bits >> _DROPPED_BITS & 1)
    packed = bits & _SCALE_MASK | _MARK
    if offset is None:
        return packed
    return packed | (offset.round().clamp(-256, 255).long() & _OFFSET_MASK) << _OFFSET_SHIFT


def _unpack(packed: Any) -> tuple[Any, Any]:
    bits = packed.view(torch.int64)
    offset = bits >> _OFFSET_SHIFT & _OFFSET_MASK
    return (bits & _SCALE_MASK).to(torch.int32).view(torch.float32), (offset ^ 256) - 256


def npu_quant_matmul(
    x1: Any,
    x2: Any,
    scale: Any,
    *,
    offset: Any = None,
    pertoken_scale: Any = None,
    bias: Any = None,
    output_dtype: Any = None,
    x1_dtype: Any = None,
    x2_dtype: Any = None,
    pertoken_scale_dtype: Any = None,
    scale_dtype: Any = None,
    group_sizes: list[int] | None = None,
) -> Any:
    """An int32 bias is added before the scales, and a float bias after them."""
    # An int32 operand holds eight int4 values.
    left = decode(x1, torch.quint4x2 if x1.dtype == torch.int32 else x1_dtype)
    right = decode(x2, torch.quint4x2 if x2.dtype == torch.int32 else x2_dtype)
    dtype = torch.int8 if output_dtype is None else output_dtype
    if group_sizes and any(group_sizes):
        if list(group_sizes) != [1, 1, _MX_GROUP] or pertoken_scale is None:
            raise unsupported(f"torch_npu.npu_quant_matmul with group_sizes={group_sizes}")
        product = _mx_product(left, right, decode(pertoken_scale, pertoken_scale_dtype), decode(scale, scale_dtype))
        return encode(product if bias is None else product + bias.float(), dtype)

    product = left.double() @ right.double()  # Exact for integers, and far quicker than the host's integer product.
    if bias is not None and not bias.is_floating_point():
        product, bias = product + bias, None
    if dtype == torch.int32:
        return product.to(dtype)
    if scale.dtype in (torch.int64, getattr(torch, "uint64", None)):
        scale, offset = _unpack(scale)
    result = product.float() * scale.float()
    if pertoken_scale is not None:
        result = result * pertoken_scale.float().unsqueeze(-1)
    for addend in (offset, bias):
        result = result if addend is None else result + addend.float()
    return encode(result, dtype)


def _mx_product(left: Any, right: Any, left_scales: Any, right_scales: Any) -> Any:
    """The scales come in pairs of groups along K: [M, K/64, 2] and [K/64, N, 2]."""
    depth = left.shape[-1]
    left_scales = left_scales.flatten(-2).repeat_interleave(_MX_GROUP, -1)[..., :depth]
    right_scales = right_scales.transpose(-1, -2).flatten(-3, -2).repeat_interleave(_MX_GROUP, -2)[..., :depth, :]
    return (left * left_scales) @ (right * right_scales)
