"""Complex ops, as real ops on the two parts. References of RoPE are often written with them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_map_only

from tileprobe.runner.taping.pytorch.call import Call, is_in_memory
from tileprobe.runner.taping.steps import UnrecordableError

__tracebackhide__ = True


class Parts(NamedTuple):
    real: Any
    imag: Any = None  # None for a real tensor or number.


def parts_of(value: Any) -> Parts:
    """Views, where it is a tensor."""
    if isinstance(value, complex):
        return Parts(value.real, value.imag)
    if not isinstance(value, torch.Tensor) or not value.is_complex():
        return Parts(value)
    if value.is_conj():
        real, imag = parts_of(value.conj())
        return Parts(real, -imag)
    return Parts(*torch.view_as_real(value).unbind(-1))


def _or_zero(part: Any) -> Any:
    return 0.0 if part is None else part


def _mul(a: Parts, b: Parts) -> Parts:
    if b.imag is None:
        return Parts(a.real * b.real, a.imag * b.real)
    if a.imag is None:
        return _mul(b, a)
    return Parts(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _polar(length: Any, angle: Any) -> Parts:
    return Parts(length * angle.cos(), length * angle.sin())


_ARITHMETIC: dict[str, Callable[..., Parts]] = {
    "complex": lambda real, imag: Parts(real.real, imag.real),
    "polar": lambda length, angle: _polar(length.real, angle.real),
    "exp": lambda z: _polar(z.real.exp(), z.imag),
    "mul": _mul,
    "add": lambda a, b: Parts(a.real + b.real, _or_zero(a.imag) + _or_zero(b.imag)),
    "sub": lambda a, b: Parts(a.real - b.real, _or_zero(a.imag) - _or_zero(b.imag)),
    "conj_physical": lambda z: Parts(z.real, -z.imag),
    "abs": lambda z: Parts(torch.hypot(z.real, z.imag)),
}
_COPIES = {"clone": 0, "to_copy": 0, "copy": 1}  # Each with the place of its source.
_FOR_EACH_PART = {"neg", "sum", "mean", "cat", "stack", "index", "index_select", "gather", "repeat", "flip", "roll"}


def applies_to(call: Call) -> bool:
    tensors = call.inputs() + call.outputs()
    return any(tensor.is_complex() for tensor in tensors) and all(map(is_in_memory, tensors))


def computed(name: str, call: Call) -> Parts:
    """The parts of the call's result. They are still to be broadcast and converted."""
    if name in _COPIES:
        return parts_of(call.arguments[_COPIES[name]])
    if name in _ARITHMETIC and not call.keywords and len(call.arguments) <= 2:
        return _ARITHMETIC[name](*map(parts_of, call.arguments))
    if name not in _FOR_EACH_PART or call.is_in_place or call.keywords:
        raise UnrecordableError

    def on_part(index: int) -> Any:
        def chosen(tensor: Any) -> Any:
            return parts_of(tensor)[index] if tensor.is_complex() else tensor

        return call.op(*tree_map_only(torch.Tensor, chosen, call.arguments))

    if not all(tensor.is_complex() or not tensor.is_floating_point() for tensor in call.inputs()):
        raise UnrecordableError
    return Parts(on_part(0), on_part(1))
