"""A tensor on the simulated NPU: a CPU tensor whose class says which device it stands on."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import torch

from tileprobe import _stream

__tracebackhide__ = True

Handler = Callable[..., Any]  # Takes the tensor class, the torch function, and that function's own arguments.

as_host_tensors = torch._C.DisableTorchFunctionSubclass
_handlers: dict[object, Handler] = {}


class NpuTensor(torch.Tensor):  # type: ignore[misc]
    """Each device has a subclass, so that putting a fresh result on a device costs one assignment."""

    device: ClassVar[Any]
    is_npu = True
    is_cpu = False

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: tuple[Any, ...] = (), keywords: dict[str, Any] | None = None
    ) -> Any:
        keywords = keywords or {}
        with as_host_tensors():
            if handler := _handlers.get(function):
                return handler(cls, function, *arguments, **keywords)
            if _stream.capture is None:
                result = function(*arguments, **keywords)
            else:
                result = _stream.submit(function, *arguments, **keywords)
        return cls.adopt(result, (*arguments, *keywords.values()) if keywords else arguments)

    @classmethod
    def adopt(cls, result: Any, operands: tuple[Any, ...] = ()) -> Any:
        """Puts fresh tensors on this device. An operand that comes back, as from `copy_`, stays where it is."""
        if type(result) is torch.Tensor:
            for operand in operands:
                if operand is result:
                    return result
            result.__class__ = cls
        elif isinstance(result, tuple | list) and result and isinstance(result[0], torch.Tensor):
            for member in result:
                cls.adopt(member, operands)
        return result

    def get_device(self) -> int:
        return int(self.device.index)

    def cpu(self, memory_format: Any = torch.preserve_format) -> Any:
        return self.to("cpu", memory_format=memory_format)

    def record_stream(self, stream: object) -> None:
        """Work is done when it is submitted, so no stream outlives the tensor."""

    def __repr__(self, **_: object) -> str:
        return f"{repr(self._host_leaf()).removesuffix(')')}, device='{self.device}')"

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if self.dim() == 0 else object.__format__(self, specification)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        copy = memo[id(self)] = self.detach().clone().requires_grad_(self.requires_grad)
        vars(copy).update(vars(self))
        return copy

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Saved as a CPU tensor, so that the file can be read anywhere."""
        return self._host_leaf().__reduce_ex__(protocol)

    def _host_leaf(self) -> Any:
        return on_host(self).detach().requires_grad_(self.requires_grad)


@functools.cache
def class_for(index: int) -> type[NpuTensor]:
    return type("Tensor", (NpuTensor,), {"device": torch.device("npu", index), "__module__": "torch"})


def on_host(tensor: Any) -> Any:
    """The same memory as a plain tensor."""
    with as_host_tensors():
        return tensor.as_subclass(torch.Tensor)


def handles(*functions: object) -> Callable[[Handler], Handler]:
    """Gives these torch functions another meaning on the device. Inside the handler, all tensors act as the host's."""

    def register(handler: Handler) -> Handler:
        _handlers.update(dict.fromkeys(functions, handler))
        return handler

    return register


@contextlib.contextmanager
def as_device_tensors() -> Iterator[None]:
    """Undoes `as_host_tensors`, for the user's code that PyTorch calls back."""
    with getattr(torch._C, "_EnableTorchFunction", contextlib.nullcontext)():
        yield
