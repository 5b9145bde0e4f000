"""Sees each op that reaches PyTorch's dispatcher. The real op always gives the result."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tileprobe._core import tape
from tileprobe.base.patching import Invocation, wrap
from tileprobe.runner.taping.pytorch import arithmetic, complexes, gradients, movement, networks
from tileprobe.runner.taping.pytorch.call import Call, Recorder, fused, is_in_memory, plain, tensors_in
from tileprobe.runner.taping.steps import UnrecordableError, attempt

__tracebackhide__ = True

_RECORDERS: dict[str, Recorder] = {
    **{name: plain(rule) for name, rule in arithmetic.PLAIN.items()},
    **{name: fused(rule) for name, rule in (arithmetic.FUSED | networks.FUSED | gradients.FUSED).items()},
    **arithmetic.SPECIAL,
    **movement.SPECIAL,
}
_VIEWS = {"_unsafe_view", "resize", "resize_as", "unsafe_split", "unsafe_split_with_sizes", "equal", "allclose"}
_PUBLIC_NAMES = {
    **dict.fromkeys(["lift_fresh", "lift_fresh_copy", "scalar_tensor"], "tensor"),
    "to_copy": "to",
    "local_scalar_dense": "item",
    "safe_softmax": "softmax",
    "scaled_dot_product_flash_attention_for_cpu": "scaled_dot_product_attention",
}
_KEYS = torch._C.DispatchKey


class _Plan(NamedTuple):
    name: str
    recorder: Recorder | None
    is_view: bool
    is_composite: bool
    written: list[str]  # The parameters that it writes to.


def _as_written(name: str) -> str:
    return _PUBLIC_NAMES.get(name, name)


def _has_kernel(op: Any, key: Any) -> bool:
    return bool(
        torch._C._dispatch_has_kernel(op.name()) and torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), key)
    )


@functools.cache
def _plan_for(op: Any) -> _Plan:
    name = op.overloadpacket.__name__
    name = name.replace("__i", "__") if name.endswith("__") else name.removesuffix("_")
    recorder = _RECORDERS.get(f"{name}.{op._overloadname}") or _RECORDERS.get(name)
    is_view = op.is_view or name in _VIEWS or torch.Tag.inplace_view in op.tags
    written = [given.name for given in op._schema.arguments if given.alias_info and given.alias_info.is_write]
    is_composite = op.namespace != "aten" or (
        _has_kernel(op, _KEYS.CompositeImplicitAutograd) and not _has_kernel(op, _KEYS.CPU)
    )
    return _Plan(name.strip("_").removeprefix("native_"), recorder, is_view, is_composite, written)


class _Recording(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True
    _decomposing: tuple[Any, ...] = ()  # The ops that are being recorded by their parts.

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """To ask for that would import it, which takes seconds."""
        return False

    def __torch_dispatch__(self, op: Any, subclasses: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        with torch._C.DisableTorchFunction():
            if subclasses or not isinstance(op, torch._ops.OpOverload):
                return op(*args, **kwargs)
            plan = _plan_for(op)
            if not plan.is_composite:
                if (plan.is_view and not plan.recorder) or not (
                    self._decomposing or tape.begin(_as_written(plan.name))
                ):
                    return op(*args, **kwargs)
                return self._record(plan, Call(op, args, kwargs, plan.written))
            if not all(map(is_in_memory, tensors_in(args))):
                return op(*args, **kwargs)
        keys = torch._C.DispatchKeySet(_KEYS.CPU)
        if _has_kernel(op, _KEYS.BackendSelect):
            keys = keys.add(_KEYS.BackendSelect)
        with self:  # The test's own op, which may launch a kernel; or one that is nothing but other ops.
            return op.redispatch(keys, *args, **kwargs)

    def _record(self, plan: _Plan, call: Call) -> Any:
        """An op that overwrites an operand is described before it runs."""
        if not plan.written:
            call.run()
        finish = attempt(lambda: self._describe(plan, call))
        if plan.written:
            call.run()
        if finish:
            attempt(finish)
        return call.result

    def _describe(self, plan: _Plan, call: Call) -> Callable[[], object] | None:
        """By the first recorder that can."""
        if call.outputs() and complexes.applies_to(call):
            return self._by_real_parts(plan.name, call)
        recorders = (plan.recorder, _as_source, self._by_parts, _as_opaque) if call.is_recordable() else ()
        described = (attempt(functools.partial(recorder, call)) for recorder in recorders if recorder)
        return next((call.finishing(found) for found in described if found is not None), None)

    def _by_parts(self, call: Call) -> Any:
        """PyTorch's own decomposition, which is run on the side."""
        decomposition = torch._decomp.decomposition_table.get(call.functional_op())
        writes_unseen = call.op == torch.ops.aten.native_batch_norm.default  # To the running statistics.
        if decomposition is None or writes_unseen or call.op in self._decomposing:
            raise UnrecordableError
        try:
            with self._inside(call.op), self:
                parts = decomposition(*call.arguments, **call.inputs_by_keyword())
        except Exception as error:
            raise UnrecordableError from error
        return [part if part is None else tape.read(part) for part in tensors_in([parts], keeps_none=True)]

    def _by_real_parts(self, name: str, call: Call) -> Callable[[], object]:
        places = [part for part in complexes.parts_of(call.outputs()[0]) if part is not None]
        with self._inside(call.op), self:
            parts = [
                part.to(place.dtype).expand(place.shape)
                if isinstance(part, torch.Tensor)
                else torch.full_like(place, part or 0)
                for part, place in zip(complexes.computed(name, call), places, strict=False)
            ]
        terms = [tape.read(part) for part in parts]
        return lambda: [tape.write(place, term) for place, term in zip(places, terms, strict=True)]

    @contextlib.contextmanager
    def _inside(self, op: Any) -> Iterator[None]:
        outer = self._decomposing
        self._decomposing = (*outer, op)
        try:
            yield
        finally:
            self._decomposing = outer


def _as_source(call: Call) -> Any:
    if torch.Tag.nondeterministic_seeded not in call.op.tags and call.inputs():
        raise UnrecordableError
    return lambda: [tape.source(output) for output in call.outputs()]


def _as_opaque(call: Call) -> Any:
    operands = [tape.read(tensor) for tensor in call.inputs()]
    return lambda: [tape.opaque(output, operands, torch.Tag.pointwise in call.op.tags) for output in call.outputs()]


def _cube_product(call: Invocation) -> None:
    """Products of npu tensors pass PyTorch by."""
    call.proceed()
    with torch._C.DisableTorchFunction():
        a, b, target = call.arguments
        if tape.begin("matmul"):
            tape.work_in(target.dtype)
            attempt(lambda: tape.write(target, tape.read(a) @ tape.read(b)))


def install() -> None:
    wrap("tileprobe._core:multiply", _cube_product)
    _Recording().__enter__()
