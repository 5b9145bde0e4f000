"""Makes PyTorch know the device "npu", as the vendor's package does when PyTorch loads it."""

import contextvars
import functools
from collections.abc import Callable
from typing import Any

import torch

from tileprobe.base.patching import Invocation, wrap
from tileprobe.torch_npu import npu, placement, products, selection
from tileprobe.torch_npu.tensor import NpuTensor, as_device_tensors, handles

__tracebackhide__ = True

_DEVICE_KEYS = ("NPU", "PrivateUse1")
_AUTOGRAD_KEYS = ("AutogradNPU", "AutogradPrivateUse1")

_differentiating: contextvars.ContextVar[type[NpuTensor] | None] = contextvars.ContextVar("device", default=None)


@functools.cache
def install() -> None:
    torch.utils.rename_privateuse1_backend("npu")
    torch._register_device_module("npu", npu)
    _register_accelerator()
    placement.install()
    products.install()
    selection.install()
    wrap("torch:compile", _eager)
    wrap("torch:library.Library.impl", _register_kernel)
    for name in ("apply", "apply_boxed"):
        wrap(f"torch:autograd.function.BackwardCFunction.{name}", _users_backward)
    wrap("torch.testing._comparison:TensorLikePair._compare_attributes", _across_devices)


def _register_accelerator() -> None:
    """Once the device has a name, autograd asks for its hooks even on the host. Older versions do not."""
    if hasattr(torch._C, "_acc"):
        registration = torch.utils.backend_registration
        torch._C._acc.register_python_privateuseone_hook(registration._DummyPrivateUse1Hook())
        torch._C._acc.register_python_privateuseone_device_guard(registration._DummyDeviceGuard())


def _eager(call: Invocation) -> Any:
    """A compiled model means what the model means, and tracing it would hide its launches."""
    model = call.arguments[0] if call.arguments else call.keywords.get("model")
    return (lambda model: model) if model is None else model


def _across_devices(call: Invocation) -> Any:
    call.arguments[0].check_device &= not any(isinstance(side, NpuTensor) for side in call.arguments)
    return call.proceed()


def _register_kernel(call: Invocation) -> Any:
    given = dict(zip(("self", "op_name", "fn", "dispatch_key"), call.arguments, strict=False)) | call.keywords
    library = given.pop("self")
    key = given.get("dispatch_key") or library.dispatch_key
    if key in _AUTOGRAD_KEYS:
        return call.real(library, **given | {"dispatch_key": "AutogradCPU"})
    if key not in _DEVICE_KEYS:
        return call.proceed()
    # The dispatcher sees CPU tensors. BackendSelect is the last stop before it picks a device's kernel.
    kernel = _selecting(library.ns, given["op_name"], given["fn"])
    return call.real(library, **given | {"fn": kernel, "dispatch_key": "BackendSelect", "with_keyset": True})


def _selecting(namespace: str, operator: Any, kernel: Callable[..., Any]) -> Callable[..., Any]:
    def select(keys: Any, /, *arguments: Any, **keywords: Any) -> Any:
        tensors = [
            leaf for leaf in torch.utils._pytree.tree_leaves((arguments, keywords)) if isinstance(leaf, torch.Tensor)
        ]
        if not tensors or any(isinstance(tensor, NpuTensor) for tensor in tensors):
            with as_device_tensors():
                return kernel(*arguments, **keywords)
        below = keys.remove(torch._C.DispatchKey.BackendSelect)
        return _overload(namespace, operator).redispatch(below, *arguments, **keywords)

    return select


def _overload(namespace: str, operator: Any) -> Any:
    if not isinstance(operator, str):
        return operator
    name, _, overload = operator.rpartition("::")[2].partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), name), overload or "default")


@handles(torch.Tensor.backward, torch.autograd.backward, torch.autograd.grad)
def _differentiate(device: type[NpuTensor], function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    token = _differentiating.set(device)
    try:
        return device.adopt(function(*arguments, **keywords))
    finally:
        _differentiating.reset(token)


def _users_backward(call: Invocation) -> Any:
    """Autograd makes plain tensors, but a `Function.backward` that launches a kernel expects the device's."""
    device = _differentiating.get()
    if device is None:
        return call.proceed()
    torch.utils._pytree.tree_map(device.adopt, call.arguments[1:])
    with as_device_tensors():
        return call.proceed()
