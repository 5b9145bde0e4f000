"""The device's private layouts. Here a format is only a label on the memory: elements stay in their logical order."""

import enum
from typing import Any

import torch

from tileprobe import _stream
from tileprobe.torch_npu.tensor import NpuTensor, handles

__all__ = ["Format", "get_npu_format", "npu_format_cast", "npu_format_cast_"]


class Format(enum.IntEnum):
    UNDEFINED = -1
    NCHW = 0
    NHWC = 1
    ND = 2
    NC1HWC0 = 3
    FRACTAL_Z = 4
    FRACTAL_NZ = 29
    NDHWC = 27
    NCDHW = 30
    NDC1HWC0 = 32
    FRACTAL_Z_3D = 33
    NC = 35
    NCL = 47


def get_npu_format(tensor: Any) -> Format:
    return Format(getattr(tensor.untyped_storage(), "npu_format", Format.ND))


def npu_format_cast(tensor: Any, acl_format: Any, customize_dtype: object = None, input_dtype: object = None) -> Any:
    return npu_format_cast_(tensor.clone(memory_format=torch.contiguous_format), acl_format)


def npu_format_cast_(tensor: Any, acl_format: Any) -> Any:
    """`acl_format` may be a tensor, whose format is taken."""
    wanted = get_npu_format(acl_format) if isinstance(acl_format, torch.Tensor) else Format(acl_format)
    tensor.untyped_storage().npu_format = wanted
    return tensor


@handles(torch.clone, torch.Tensor.clone)
def _clone(device: type[NpuTensor], function: Any, /, input: Any, **keywords: Any) -> Any:
    copy = _stream.submit(function, input, **keywords)
    if input.layout == torch.strided and hasattr(input.untyped_storage(), "npu_format"):
        npu_format_cast_(copy, input)
    return device.adopt(copy)
