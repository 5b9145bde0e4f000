"""The tensors whose addresses host code has taken, so that a kernel's pointers can be traced to them."""

import ctypes
import math
import weakref
from typing import Any, NamedTuple

import torch

from tileprobe.torch_npu.tensor import NpuTensor, as_host_tensors, class_for


class Span(NamedTuple):
    """The core reads these fields by their places."""

    first: int
    size: int  # In bytes, from the first element to the end of the last.
    dtype: str
    shape: tuple[int, ...]
    is_contiguous: bool
    on_device: bool


class _Loan(NamedTuple):
    tensor: weakref.ref[Any]
    elements: Span
    storage: Span


class Loans:
    def __init__(self) -> None:
        self._loans: dict[int, _Loan] = {}
        self._held: dict[int, Any] = {}

    def lend(self, tensor: Any) -> int:
        """Holds the tensor until `settle`: a device's stream outlives a temporary too."""
        with as_host_tensors():
            first, storage, size = tensor.data_ptr(), tensor.untyped_storage(), tensor.element_size()
            dtype, on_device = str(tensor.dtype).removeprefix("torch."), isinstance(tensor, NpuTensor)
            count = _extent(tensor.shape, tensor.stride())
            elements = Span(first, count * size, dtype, tuple(tensor.shape), tensor.is_contiguous(), on_device)
        whole = Span(storage.data_ptr(), storage.nbytes(), dtype, (storage.nbytes() // size,), True, on_device)
        self._held[id(tensor)] = tensor
        self._loans[id(tensor)] = _Loan(weakref.ref(tensor), elements, whole)
        return int(first)

    def settle(self) -> None:
        """After a call. Host code may have kept a tensor, and its address."""
        self._held.clear()
        self._loans = {key: loan for key, loan in self._loans.items() if loan.tensor() is not None}

    def span_at(self, address: int, whole: bool) -> Span | None:
        """Of several views the largest counts, so that no access is taken to be out of bounds for the wrong one."""
        for key, loan in self._around(address)[:1]:
            self._held[key] = loan.tensor()
            return loan.elements if not whole and _holds(loan.elements, address) else loan.storage
        return None

    def over(self, address: int, shape: list[int], strides: list[int] | None, dtype: Any, device: Any) -> Any:
        """at::from_blob. Its tensor lies where the memory does, whatever the options say."""
        strides = strides or [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        size = _extent(shape, strides) * dtype.itemsize
        span = self.span_at(address, whole=True)
        memory = (ctypes.c_char * size).from_address(address)
        flat = torch.frombuffer(memory, dtype=dtype) if size else torch.empty(0, dtype=dtype, device="cpu")
        tensor = flat.as_strided(shape, strides)
        on_device = span.on_device if span else device is not None and device.type == "npu"
        return class_for(0).adopt(tensor) if on_device else tensor

    def _around(self, address: int) -> list[tuple[int, _Loan]]:
        def fitness(item: tuple[int, _Loan]) -> tuple[bool, bool, bool, int]:
            key, loan = item
            return _holds(loan.storage, address), _holds(loan.elements, address), key in self._held, loan.elements.size

        found = [
            (key, loan)
            for key, loan in self._loans.items()
            if 0 <= address - loan.storage.first <= loan.storage.size
            and loan.storage.size
            and loan.tensor() is not None
        ]
        return sorted(found, key=fitness, reverse=True)


def _holds(span: Span, address: int) -> bool:
    return 0 <= address - span.first < span.size


def _extent(shape: Any, strides: Any) -> int:
    return 0 if 0 in shape else 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
