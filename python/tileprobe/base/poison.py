"""Fills what the test gets from `empty` with poison, so that the checks know that nothing has written it."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.base.patching import Around, Invocation, wrap

__tracebackhide__ = True

_NUMBER_KINDS = "iufcV"  # Any bits are a valid number, but not a valid bool, string or object. bfloat16 is "V".
_WORD_BYTES = 4


def install() -> None:
    for name in ("empty", "empty_like"):
        wrap(f"numpy:{name}", _then(_poison_array))
    for name in ("empty", "empty_like", "empty_strided", "Tensor.new_empty", "Tensor.new_empty_strided"):
        wrap(f"torch:{name}", _then(poison_tensor))


def carry(source: Any, copy: Any) -> None:
    """What was unwritten in a torch tensor is unwritten in its copy on the device."""
    if not _was_poisoned(source):
        return
    if _holds_only_poison(source.untyped_storage()):
        poison_tensor(copy.data)  # A change of type has made other numbers of it.
    elif copy.dtype == source.dtype:
        poison_tensor(copy.data)
        copy.data.copy_(source.data)


def is_unwritten(tensor: Any) -> bool:
    """Whether a torch tensor came from `empty`, and none of it has been written since."""
    return _was_poisoned(tensor) and _holds_only_poison(tensor.untyped_storage())


def _was_poisoned(tensor: Any) -> bool:
    return tensor.layout == sys.modules["torch"].strided and hasattr(tensor.untyped_storage(), "was_poisoned")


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


def poison_tensor(tensor: Any) -> None:
    torch = sys.modules["torch"]
    in_host_memory = type(tensor) is torch.Tensor and tensor.device.type == "cpu"
    if not (in_host_memory or getattr(tensor, "is_npu", False)) or tensor.dtype == torch.bool:
        return
    with contextlib.suppress(RuntimeError):  # A sparse or a traced tensor has no storage.
        storage = tensor.untyped_storage()
        if storage.nbytes() and storage.data_ptr():
            _core.poison(storage.data_ptr(), storage.nbytes())
            storage.was_poisoned = True


def _holds_only_poison(storage: Any) -> bool:
    torch = sys.modules["torch"]
    held = torch.zeros(0, dtype=torch.uint8, device="cpu").set_(storage)
    word = held.new_zeros(_WORD_BYTES)
    poison_tensor(word)
    return bool(held[:_WORD_BYTES].equal(word[: len(held)]) and held[_WORD_BYTES:].equal(held[:-_WORD_BYTES]))
