"""From what a test passes to what a kernel is translated for and launched on."""

import ctypes
import dataclasses
import math
import numbers
import sys
from typing import Any

from tileprobe.pl.enums import DataType
from tileprobe.pl.translate.entry import Argument, TensorType
from tileprobe.pl.values import Declared, Scalar, Tensor
from tileprobe.pypto.converter import is_torch

_TORCH_NAMES = {dtype: dtype.text for dtype in DataType} | {
    DataType.FP32: "float32",
    DataType.FP16: "float16",
    DataType.FP8E4M3FN: "float8_e4m3fn",
    DataType.FP8E5M2: "float8_e5m2",
    DataType.FP8E8M0: "float8_e8m0fnu",
    DataType.FP4: "float4_e2m1fn_x2",
}
_DTYPES = {name: dtype for dtype, name in _TORCH_NAMES.items()}


@dataclasses.dataclass(frozen=True)
class DeviceTensor:
    """Memory that a worker keeps between launches."""

    data_ptr: int
    shape: tuple[int, ...]
    dtype: Any
    buffer: Any = dataclasses.field(default=None, repr=False, compare=False)

    @property
    def nbytes(self) -> int:
        return int(math.prod(self.shape) * self.dtype.itemsize)


def host_value(given: Any) -> Any:
    """A torch tensor, or a number."""
    if isinstance(given, DeviceTensor):
        if given.buffer is None:
            raise ValueError("a DeviceTensor must come from a worker's alloc_tensor")
        return given.buffer
    return given.value if isinstance(given, ctypes._SimpleCData) else given


def argument_for(name: str, given: Any, declared: Declared) -> Argument:
    if not is_torch(given):
        if declared.kind is Tensor or not isinstance(given, numbers.Real):
            wanted = "a number" if declared.kind is Scalar else "a torch.Tensor"
            raise TypeError(f"`{name}` must be {wanted}, and is {type(given).__name__}")
        return int(given) if isinstance(given, numbers.Integral) else float(given)
    if declared.kind is Scalar:
        raise TypeError(f"`{name}` is a scalar, and is given a torch.Tensor")
    own = _DTYPES.get(str(given.dtype).removeprefix("torch."))
    if own is None:
        raise TypeError(f"`{name}` is {given.dtype}, which the dialect does not have")
    dtype, shape = declared.dtype or own, list(given.shape) or [1]
    # Integers may carry the bits of a type that torch lacks, or hardly computes with.
    carries = not own.is_float() and (not dtype.is_float() or dtype.bits <= 8) and own.get_byte() == dtype.get_byte()
    if dtype != own and not carries:
        raise TypeError(f"`{name}` is declared as pl.{dtype.name}, and is given a tensor of {given.dtype}")
    shape[-1] *= 2 if dtype.bits == 4 else 1
    return TensorType(dtype, tuple(shape))


def launchable(tensor: Any) -> Any:
    """The core has no type for a pair of FP4 values, so it gets their bytes."""
    is_packed = str(tensor.dtype).endswith(_TORCH_NAMES[DataType.FP4])
    return tensor.view(sys.modules["torch"].uint8) if is_packed else tensor


def require_shape(name: str, argument: Argument, declared: Declared) -> None:
    """As upstream, it takes the same elements in another shape, and any extent for a `pl.dynamic`."""
    if not isinstance(argument, TensorType) or declared.shape is None:
        return
    wanted = [getattr(extent, "name", extent) for extent in declared.shape]
    if all(isinstance(extent, int) for extent in wanted) and math.prod(wanted) == math.prod(argument.shape):
        return
    differs = (isinstance(own, int) and own != actual for own, actual in zip(wanted, argument.shape, strict=False))
    if len(wanted) != len(argument.shape) or any(differs):
        spelt = ", ".join(str(each or "?") for each in wanted)
        raise ValueError(f"`{name}` is declared with the shape [{spelt}], and is given {list(argument.shape)}")


def allocated(name: str, declared: Declared) -> Any:
    """An output that the caller has left out."""
    if declared.dtype is None or declared.shape is None or not all(isinstance(each, int) for each in declared.shape):
        raise ValueError(f"the output `{name}` has a dynamic shape, so it cannot be allocated: pass it")
    torch = sys.modules["torch"]
    return torch.zeros(declared.shape, dtype=getattr(torch, _TORCH_NAMES[declared.dtype], torch.int64))
