"""Turns fp32 into the element types of quantised tensors and back, including those that PyTorch lacks."""

from typing import Any

import torch

from tileprobe import _core, _stream
from tileprobe._unsupported import unsupported

__all__ = ["hifloat8"]

hifloat8 = 290  # The vendor names it by a number, and keeps it in uint8 tensors.

_INTEGERS = {torch.qint8: torch.int8, torch.quint8: torch.uint8, torch.qint32: torch.int32}
_INT4 = torch.quint4x2  # Eight to an int32, the first in the low bits.
_INT4_SHIFTS = range(0, 32, 4)
_LARGEST = {hifloat8: 32768.0, _INT4: 7.0}


def largest(dtype: Any) -> float:
    if dtype in _LARGEST:
        return _LARGEST[dtype]
    plain = _plain(dtype)
    return float((torch.finfo if plain.is_floating_point else torch.iinfo)(plain).max)


def encode(values: Any, dtype: Any) -> Any:
    """Integers are rounded to nearest even, and saturate."""
    if dtype == hifloat8:
        return _stream.submit(_convert, values.float(), "fp32", "hif8", torch.uint8)
    if dtype == _INT4:
        nibbles = values.round().clamp(-8, 7).long().unflatten(-1, (-1, len(_INT4_SHIFTS))) & 0xF
        return (nibbles << torch.tensor(_INT4_SHIFTS)).sum(-1).to(torch.int32)
    plain = _plain(dtype)
    if not plain.is_floating_point:
        values = values.double().round().clamp(torch.iinfo(plain).min, torch.iinfo(plain).max)
    return values.to(plain)


def decode(tensor: Any, dtype: Any = None) -> Any:
    """As fp32. `dtype` says what the bytes hold, where the tensor's own type does not."""
    if dtype == hifloat8:
        return _stream.submit(_convert, tensor, "hif8", "fp32", torch.float32)
    if dtype == _INT4:
        nibbles = tensor.unsqueeze(-1) >> torch.tensor(_INT4_SHIFTS) & 0xF
        return ((nibbles ^ 8) - 8).flatten(-2).float()
    return (tensor if dtype in (None, tensor.dtype) else tensor.view(_plain(dtype))).float()


def _plain(dtype: Any) -> Any:
    if not isinstance(dtype, torch.dtype):
        raise unsupported(f"the element type {dtype!r} of torch_npu")
    return _INTEGERS.get(dtype, dtype)


def _convert(tensor: Any, held: str, wanted: str, dtype: Any) -> Any:
    result = tensor.new_zeros(tensor.shape, dtype=dtype)
    _core.convert(tensor, held, result, wanted)
    return result
