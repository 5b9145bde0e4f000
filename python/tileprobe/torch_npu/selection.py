"""Operations that pick elements, where the vendor's differ from PyTorch's or settle an order that it leaves open."""

from typing import Any

import torch

from tileprobe import _stream
from tileprobe.torch_npu.tensor import NpuTensor, handles

__tracebackhide__ = True


def install() -> None:
    handles(torch.topk, torch.Tensor.topk)(_topk)
    handles(torch.gather, torch.Tensor.gather)(_gather)


def _gather(device: type[NpuTensor], function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    result = _stream.submit(_gather_from_either_end, *arguments, **keywords)
    return device.adopt(result, tuple(keywords.values()))


def _gather_from_either_end(input: Any, dim: int, index: Any, **keywords: Any) -> Any:
    """The reference of aclnnGather allows negative indices."""
    size = input.size(dim) if input.dim() else 1
    return torch.gather(input, dim, torch.where((index < 0) & (index >= -size), index + size, index), **keywords)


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
