"""One call of one op, and the two usual ways to turn it into steps."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import torch

from tileprobe._core import tape
from tileprobe.runner.taping.steps import TYPE_NAMES, Rule, Term, UnrecordableError

__tracebackhide__ = True

_TYPES = {getattr(torch, name) for name in TYPE_NAMES if hasattr(torch, name)}


def tensors_in(values: Iterable[Any], keeps_none: bool = False) -> list[Any]:
    found = []
    for value in values:
        if isinstance(value, list | tuple):
            found += tensors_in(value, keeps_none)
        elif isinstance(value, torch.Tensor) or (keeps_none and value is None):
            found.append(value)
    return found


def is_in_memory(tensor: Any) -> bool:
    is_cpu = torch.Tensor.is_cpu.__get__(tensor)  # An npu tensor denies it.
    return bool(is_cpu and tensor.layout == torch.strided and not tensor.is_nested and not tensor._is_zerotensor())


class Call:
    result: Any = None

    def __init__(self, op: Any, arguments: tuple[Any, ...], keywords: dict[str, Any], written: list[str]) -> None:
        self.op = op
        self.arguments = arguments
        self.keywords = keywords
        self.is_in_place = "self" in written
        self._written = written

    def run(self) -> None:
        self.result = self.op(*self.arguments, **self.keywords)

    def inputs_by_keyword(self) -> dict[str, Any]:
        return {name: value for name, value in self.keywords.items() if name not in self._written}

    def inputs(self) -> list[Any]:
        return tensors_in((*self.arguments, *self.inputs_by_keyword().values()))

    def outputs(self, keeps_none: bool = False) -> list[Any]:
        if not self._written:
            return tensors_in([self.result], keeps_none)
        given = dict(zip((parameter.name for parameter in self.op._schema.arguments), self.arguments, strict=False))
        return tensors_in((given | self.keywords).get(name) for name in self._written)

    @property
    def dtype(self) -> Any:
        return self.outputs()[0].dtype

    def is_recordable(self) -> bool:
        outputs = self.outputs()
        is_empty = outputs and not self._written and not outputs[0].numel()
        return not is_empty and all(
            tensor.dtype in _TYPES and is_in_memory(tensor) for tensor in self.inputs() + outputs
        )

    def functional_op(self) -> Any:
        """The op that gives what this one writes."""
        if not self._written:
            return self.op
        packet = getattr(torch.ops.aten, self.op.overloadpacket.__name__.removesuffix("_"), None)
        overload = self.op._overloadname.removesuffix("out").removesuffix("_") or "default"
        functional = getattr(packet, overload, None)
        return None if functional is None or functional._schema.is_mutable else functional

    def apply(self, rule: Rule) -> Any:
        """Calls a rule with the op's own arguments, and a term for each tensor."""
        if not all(tensor.numel() for tensor in self.inputs()):
            raise UnrecordableError
        keywords = {name: as_operand(value) for name, value in self.inputs_by_keyword().items() if name != "dtype"}
        return rule(*map(as_operand, self.arguments), **keywords)

    def finishing(self, described: Any) -> Callable[[], object]:
        """What is left to do once the op has run. A recorder gives that, or else a term for each output."""
        if callable(described):
            return described  # type: ignore[no-any-return]
        terms = described if isinstance(described, list | tuple) else [described]
        return lambda: [
            tape.write(output, term)
            for output, term in zip(self.outputs(keeps_none=True), terms, strict=False)
            if output is not None and term is not None and output.numel()
        ]


Recorder: TypeAlias = Callable[[Call], Any]


def as_operand(value: Any) -> Any:
    return tape.read(value) if isinstance(value, torch.Tensor) else value


def inner_type(dtype: Any) -> Any:
    """What PyTorch computes a result of this type in."""
    return torch.float32 if dtype.is_floating_point and dtype.itemsize < 4 else dtype


def plain(rule: Rule) -> Recorder:
    """For an op of one step, which rounds to the result's type."""

    def record(call: Call) -> Term:
        dtype = call.dtype
        if dtype == torch.bool:  # A number is compared in the type of the tensor.
            operands = call.arguments[:2]
            is_pair = len(operands) == 2 and isinstance(operands[1], float)
            tape.work_in(dtype, torch.result_type(*operands) if is_pair else torch.float64)
        else:
            tape.work_in(dtype, inner_type(dtype))
        return call.apply(rule)  # type: ignore[no-any-return]

    return record


def fused(rule: Rule) -> Recorder:
    """For an op of several steps, whose result is rounded to its type only at the end."""

    def record(call: Call) -> Any:
        tape.work_in(inner_type(call.inputs()[0].dtype if call.dtype == torch.bool else call.dtype))
        return call.apply(rule)

    return record
