"""Between torch's tensors and PyPTO's."""

import itertools
import math
import sys
from collections.abc import Sequence
from typing import Any

from tileprobe.pypto.enums import DataType, TileOpFormat
from tileprobe.pypto.error import WRONG_CALL, WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.tensor import Tensor

__all__ = ["from_torch"]

_DTYPES = {
    "float64": DataType.DT_DOUBLE,
    "float32": DataType.DT_FP32,
    "float16": DataType.DT_FP16,
    "bfloat16": DataType.DT_BF16,
    "float8_e4m3fn": DataType.DT_FP8E4M3,
    "float8_e5m2": DataType.DT_FP8E5M2,
    "float8_e8m0fnu": DataType.DT_FP8E8M0,
    "float4_e2m1fn_x2": DataType.DT_FP4_E2M1X2,
    **{dtype.core: dtype for dtype in DataType if not dtype.is_float and dtype.bits >= 8},
}
_TWO_TO_A_BYTE = (DataType.DT_FP4_E2M1, DataType.DT_FP4_E1M2)
_HELD_AS_BYTES = (DataType.DT_HF8, DataType.DT_FP4_E2M1X2, DataType.DT_FP4_E1M2X2, *_TWO_TO_A_BYTE)
_FRACTAL_NZ = 29

_numbers = itertools.count(1)


def from_torch(
    tensor: Any,
    name: str = "",
    *,
    dynamic_axis: Sequence[int] | None = None,
    tensor_format: TileOpFormat | None = None,
    dtype: DataType | None = None,
) -> Tensor:
    """Wraps a torch tensor's memory, without a copy."""
    if not is_torch(tensor):
        raise rejected(WRONG_TYPE, f"from_torch takes a torch.Tensor, not a {type(tensor).__name__}")
    if not tensor.is_contiguous():
        raise rejected(WRONG_CALL, "not all tensors are contiguous: from_torch needs one that is")
    dtype = dtype or dtype_of(tensor.dtype)
    shape = shape_of(tensor, dtype)
    for axis in dynamic_axis or ():
        shape[axis] = -1
    name = name or f"TENSOR_{next(_numbers)}"
    layout = tensor_format or format_of(tensor)
    wrapped = Tensor(shape, dtype, name, layout, tensor.data_ptr(), tensor.device, list(tensor.shape))
    wrapped.source = tensor
    return wrapped


def is_torch(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def dtype_of(torch_dtype: object) -> DataType:
    dtype = _DTYPES.get(str(torch_dtype).removeprefix("torch."))
    if dtype is None:
        raise rejected(WRONG_VALUE, f"PyPTO has no type for {torch_dtype}")
    return dtype


def torch_dtype_of(dtype: DataType) -> Any:
    """uint8 for a type that torch lacks."""
    import torch

    return getattr(torch, next((name for name, known in _DTYPES.items() if known is dtype), "uint8"))


def is_bytes(tensor: Any) -> bool:
    return str(tensor.dtype) == "torch.uint8"


def can_hold(tensor: Any, dtype: DataType) -> bool:
    return dtype_of(tensor.dtype) is dtype or (is_bytes(tensor) and dtype in _HELD_AS_BYTES)


def shape_of(tensor: Any, dtype: DataType) -> list[int]:
    shape = list(tensor.shape) or [1]
    if dtype in _TWO_TO_A_BYTE:
        shape[-1] *= 2
    return shape


def memory_of(tensor: Any, dtype: DataType, shape: Sequence[int] | None = None) -> Any:
    """What a kernel works on. Every FP4 shape counts elements, so an X2 type uses half the bytes of its own shape."""
    if not dtype.is_fp4:
        return tensor
    *rows, width = shape or shape_of(tensor, dtype)
    data, count = tensor.view(torch_dtype_of(DataType.DT_UINT8)).flatten(), math.prod(rows) * width // 2
    if width % 2 or len(data) < count:
        raise rejected(WRONG_VALUE, f"{len(data)} bytes do not hold FP4 of shape {[*rows, width]} in whole rows")
    return data[:count].view(*rows, width // 2)


def format_of(tensor: Any) -> TileOpFormat:
    if tensor.device.type != "npu":
        return TileOpFormat.TILEOP_ND
    from tileprobe.torch_npu import get_npu_format

    return TileOpFormat.TILEOP_NZ if get_npu_format(tensor) == _FRACTAL_NZ else TileOpFormat.TILEOP_ND
