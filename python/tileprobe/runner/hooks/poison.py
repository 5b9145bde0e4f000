"""Fills what the test gets from `empty` with poison, so that the checks know that nothing has written it."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

from tileprobe import _core
from tileprobe.runner import frames
from tileprobe.runner.hooks.patching import Around, Invocation, wrap

__tracebackhide__ = True

_NUMBER_KINDS = "iufcV"  # Any bits are a valid number, but not a valid bool, string or object. bfloat16 is "V".


def install() -> None:
    for name in ("empty", "empty_like"):
        wrap(f"numpy:{name}", _then(_poison_array))
    for name in ("empty", "empty_like", "empty_strided", "Tensor.new_empty", "Tensor.new_empty_strided"):
        wrap(f"torch:{name}", _then(_poison_tensor))


def _then(poison: Callable[[Any], None]) -> Around:
    def around(call: Invocation) -> Any:
        result = call.proceed()
        if frames.acts_for_user(call.caller) and call.keywords.get("out") is None:
            poison(result)
        return result

    return around


def _poison_array(array: Any) -> None:
    if not isinstance(array, sys.modules["numpy"].ndarray):
        return
    if array.flags.owndata and array.nbytes and array.dtype.kind in _NUMBER_KINDS and not array.dtype.hasobject:
        _core.poison(array.ctypes.data, array.nbytes)


def _poison_tensor(tensor: Any) -> None:
    torch = sys.modules["torch"]
    if type(tensor) is not torch.Tensor or tensor.device.type != "cpu" or tensor.dtype == torch.bool:
        return
    with contextlib.suppress(RuntimeError):  # A sparse or a traced tensor has no storage.
        storage = tensor.untyped_storage()
        if storage.nbytes() and storage.data_ptr():
            _core.poison(storage.data_ptr(), storage.nbytes())
