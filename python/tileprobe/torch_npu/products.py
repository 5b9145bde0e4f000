"""Matrix products of npu tensors.

On hardware a golden's product and a kernel's run on the same cube, and tests set their tolerances by that: a sum in
another order would round some 16-bit results the other way. So these use the multiply that kernels use.
"""

from typing import Any

import torch

from tileprobe import _core, _stream
from tileprobe.torch_npu.tensor import NpuTensor, handles

__tracebackhide__ = True

_CUBE_TYPES = ({torch.float16}, {torch.bfloat16}, {torch.float32})
_LINEAR = torch.nn.functional.linear
_RANKS = {"mm": {2}, "bmm": {3}}


def install() -> None:
    products = [getattr(owner, name) for owner in (torch, torch.Tensor) for name in ("matmul", "mm", "bmm")]
    handles(*products, torch.Tensor.__matmul__, _LINEAR)(_product)


def _product(device: type[NpuTensor], function: Any, /, *operands: Any, **keywords: Any) -> Any:
    if keywords.keys() == {"out"} and (out := keywords["out"]) is not None:
        result = _product(device, function, *operands)
        if (out.shape, out.dtype) == (result.shape, result.dtype):
            return _stream.submit(torch.Tensor.copy_, out, result)
    if keywords or {getattr(operand, "dtype", None) for operand in operands if operand is not None} not in _CUBE_TYPES:
        return device.adopt(_stream.submit(function, *operands, **keywords), tuple(keywords.values()))
    return device.adopt(_stream.submit(_summed_in_fp32, function, *operands))


def _summed_in_fp32(function: Any, a: Any, b: Any, bias: Any = None) -> Any:
    right = b.T if function is _LINEAR and b.dim() == 2 else b
    needs_gradient = torch.is_grad_enabled() and (a.requires_grad or b.requires_grad)
    if needs_gradient or not _are_matrices(function, a, right):
        return function(*(operand.float() for operand in (a, b, bias) if operand is not None)).to(a.dtype)
    if bias is None:
        return _on_cube(a, right, a.dtype)
    return (_on_cube(a, right, torch.float32) + bias).to(a.dtype)


def _are_matrices(function: Any, a: Any, b: Any) -> bool:
    """PyTorch is left with vectors, with empty or sparse tensors, and with wording the errors."""
    ranks = {a.dim(), b.dim()}
    dense = a.layout == b.layout == torch.strided and a.numel() and b.numel()
    return bool(
        dense and min(ranks) >= 2 and ranks == _RANKS.get(function.__name__, ranks) and a.size(-1) == b.size(-2)
    )


def _on_cube(a: Any, b: Any, dtype: Any) -> Any:
    if b.dim() == 2 < a.dim():  # One tall product is quicker than a batch of short ones.
        return _on_cube(a.flatten(0, -2), b, dtype).unflatten(0, a.shape[:-1])
    batch = torch.broadcast_tensors(a[..., 0, 0], b[..., 0, 0])[0].shape if a.dim() > 2 or b.dim() > 2 else ()
    result = a.new_zeros((*batch, a.size(-2), b.size(-1)), dtype=dtype)
    _core.multiply(a.expand(*batch, -1, -1), b.expand(*batch, -1, -1), result)
    return result
