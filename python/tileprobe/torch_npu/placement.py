"""Makes tensors on the device, and moves tensors and modules to and from it."""

import functools
from typing import Any

import torch

from tileprobe import _stream
from tileprobe.base import poison
from tileprobe.base.patching import Invocation, wrap
from tileprobe.torch_npu.npu import devices
from tileprobe.torch_npu.tensor import NpuTensor, as_host_tensors, class_for, on_host

__tracebackhide__ = True

_FACTORIES = """
    arange bartlett_window blackman_window empty empty_permuted empty_strided eye full hamming_window hann_window
    kaiser_window linspace logspace normal ones rand randint randn randperm range scalar_tensor tensor tril_indices
    triu_indices zeros empty_like full_like ones_like rand_like randint_like randn_like zeros_like
    Tensor.new_empty Tensor.new_empty_strided Tensor.new_full Tensor.new_ones Tensor.new_tensor Tensor.new_zeros
""".split()  # noqa: SIM905
_UNIFORM_DRAWS = ("rand", "rand_like")
_REAL_DRAWS = (*_UNIFORM_DRAWS, "randn", "randn_like")

Place = type[NpuTensor] | None  # None is the host.


def install() -> None:
    for name in _FACTORIES:
        wrap(f"torch:{name}", _make)
    for name in ("as_tensor", "asarray"):
        wrap(f"torch:{name}", _convert)
    wrap("torch:Tensor.to", _move)
    wrap("torch:Tensor.type_as", lambda call: _type_as(*call.arguments, **call.keywords))
    wrap("torch:load", _load)
    wrap("torch:nn.Module._apply", _move_parameters)
    torch.Tensor.is_npu = property(lambda tensor: False)
    torch.Tensor.npu = _to_npu
    torch.Tensor.pin_memory = lambda tensor, device=None: tensor.clone()
    torch.nn.Module.npu = lambda module, device=None: module._apply(lambda tensor: tensor.npu(device))
    torch.Generator = _Generator


def _place(device: Any) -> Place:
    """A bare number names the accelerator, which is the NPU."""
    if isinstance(device, int) or str(device).startswith("npu"):
        return class_for(devices.index_of(device))
    return None


def _place_of(tensor: Any) -> Place:
    return type(tensor) if isinstance(tensor, NpuTensor) else None


def _default_device() -> Any:
    """As `torch.set_default_device` or `with torch.device(...)` has chosen."""
    if not torch._C._len_torch_function_stack():
        return None
    modes = reversed(torch.overrides._get_current_function_mode_stack())
    return next((mode.device for mode in modes if type(mode).__name__ == "DeviceContext"), None)


def _make(call: Invocation) -> Any:
    name, keywords = call.real.__name__, call.keywords
    keywords.pop("pin_memory", None)
    device = keywords.get("device")
    if device is None and not any(isinstance(argument, torch.Tensor) for argument in call.arguments):
        device = _default_device()
    elif device is None and name in ("rand_like", "empty_like") and call.arguments and _place_of(call.arguments[0]):
        device = call.arguments[0].device
    if device is None:
        return call.proceed()
    place = _place(device)
    with as_host_tensors():
        if place is None:
            return call.proceed()
        keywords["device"] = "cpu"
        if name == "empty_like":  # Most releases of torch_npu do not keep the strides, and projects count on that.
            keywords["memory_format"] = torch.contiguous_format
        if "empty" in name:  # A replay has nothing to fill in.
            return place.adopt(call.proceed())
        work = functools.partial(_draw, call.real) if name in _REAL_DRAWS else call.real
        return place.adopt(_stream.submit(work, *call.arguments, **keywords))


def _draw(factory: Any, /, *arguments: Any, **keywords: Any) -> Any:
    dtype = keywords.get("dtype")
    if dtype and not (dtype.is_complex or (dtype.is_floating_point and dtype.itemsize > 1)):
        return factory(*arguments, **keywords | {"dtype": torch.float32}).to(dtype)  # The NPU draws into any type.
    drawn = factory(*arguments, **keywords)
    if factory.__name__ in _UNIFORM_DRAWS and drawn.dtype in (torch.float16, torch.bfloat16):
        # The vendor's generator fills the fraction of a number in [1, 2) and subtracts 1. The host's has a bit more.
        step = torch.finfo(drawn.dtype).eps
        drawn.data.div_(step).floor_().mul_(step)
    return drawn


def _convert(call: Invocation) -> Any:
    """`as_tensor` shares memory where it can, which it cannot across devices."""
    given = dict(zip(("data", "dtype", "device"), call.arguments, strict=False)) | call.keywords
    data, device = given.pop("data", None), given.pop("device", None)
    if device is None and not isinstance(data, torch.Tensor):
        device = _default_device()
    if data is None or device is None or not (_place(device) or _place_of(data)):
        return call.proceed()
    return call.real(data, **given, device="cpu").to(device)


def _move(call: Invocation) -> Any:
    source, *arguments = call.arguments
    keywords = call.keywords
    origin = place = _place_of(source)
    target = arguments[0] if arguments else None
    if isinstance(target, torch.Tensor):
        place = _place_of(target)
    elif isinstance(target, str | int | torch.device):
        if place := _place(target):
            arguments[0] = "cpu"
    elif keywords.get("device") is not None and (place := _place(keywords["device"])):
        keywords["device"] = "cpu"
    if not (origin or place):
        return call.proceed()
    with as_host_tensors():
        result = _stream.submit(_copy if place is not origin else _cast, call.real, source, *arguments, **keywords)
        if place and not origin:
            poison.carry(source, result)
    return place.adopt(result) if place else result


def _cast(to: Any, source: Any, /, *arguments: Any, **keywords: Any) -> Any:
    return to(source, *arguments, **keywords)


def _copy(to: Any, source: Any, /, *arguments: Any, **keywords: Any) -> Any:
    result = to(source, *arguments, **keywords)
    return on_host(source).clone() if result is source else result


def _to_npu(tensor: Any, device: Any = None, non_blocking: bool = False, **keywords: Any) -> Any:
    return tensor.to(torch.device("npu", devices.index_of(device)), **keywords)


def _type_as(tensor: Any, other: Any) -> Any:
    return tensor.to(other)


def _load(call: Invocation) -> Any:
    given = dict(zip(("f", "map_location", "pickle_module"), call.arguments, strict=False)) | call.keywords
    location = given.get("map_location")
    if not (isinstance(location, str | torch.device) and _place(location)):
        return call.proceed()
    loaded = call.real(**given | {"map_location": "cpu"})
    return torch.utils._pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.to(location), loaded)


def _move_parameters(call: Invocation) -> Any:
    """A module keeps its parameter objects and swaps their data, so their class has to follow."""
    module, convert, *rest = call.arguments
    if getattr(convert, "follows", False):  # A child, on its parent's behalf.
        return call.proceed()

    def following(tensor: Any) -> Any:
        result = convert(tensor)
        if isinstance(tensor, torch.nn.Parameter) and _place_of(result) is not _place_of(tensor):
            tensor.__class__ = _place_of(result) or torch.nn.Parameter
            tensor._is_param = True
        return result

    vars(following)["follows"] = True
    return call.real(module, following, *rest, **call.keywords)


class _AnyGenerator(type(torch._C.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch._C.Generator)


class _Generator(torch._C.Generator, metaclass=_AnyGenerator):  # type: ignore[misc]
    """The device draws its numbers as the host does."""

    def __new__(cls, device: Any = "cpu") -> Any:
        return torch._C.Generator.__new__(
            torch._C.Generator if cls is _Generator else cls, "cpu" if _place(device) else device
        )
