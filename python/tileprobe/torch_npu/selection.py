"""Where PyTorch leaves an order open, npu tensors take the one that a kernel's operation gives."""

from typing import Any

import torch

from tileprobe import _stream
from tileprobe.torch_npu.tensor import NpuTensor, handles

__tracebackhide__ = True


def install() -> None:
    handles(torch.topk, torch.Tensor.topk)(_topk)


def _topk(device: type[NpuTensor], function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    if "out" in keywords:
        return _stream.submit(function, *arguments, **keywords)
    return device.adopt(_stream.submit(_sorted_topk, *arguments, **keywords))


def _sorted_topk(input: Any, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """Sorted even if that is not asked for, and of equal values the first comes first."""
    if input.dim() == 0 or not 0 <= k <= input.size(dim):
        return torch.topk(input, k, dim, largest)
    ordered = torch.sort(input, dim=dim, descending=largest, stable=True)
    return torch.return_types.topk([part.narrow(dim, 0, k).contiguous() for part in ordered])
