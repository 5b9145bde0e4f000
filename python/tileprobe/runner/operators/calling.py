"""An operator as a Python function, which goes through its own inference, tiling function and kernel."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np

from tileprobe import _core, ascendc
from tileprobe.base import frames
from tileprobe.runner.operators import generated, layout
from tileprobe.runner.operators.description import TYPES, Attribute, Parameter
from tileprobe.runner.operators.server import Kernels
from tileprobe.runner.operators.workshop import Workshop

_VENDOR_TYPES = {names[1]: kind for kind, names in TYPES.items()}
_REFUSED = 1


def load(folder: str, name: str | None) -> "CustomOperator":
    if not os.path.isdir(folder):
        raise _core.InputError(f"{folder} is not a folder")
    package = layout.package_at(os.path.abspath(folder))
    known = list(package.definitions())
    if name not in known and (name or len(known) != 1):
        found = f"defines {', '.join(known)}; name one of them" if known else "registers no operator with OP_ADD"
        raise _core.InputError(f"{folder} {found}")
    scratch = tempfile.TemporaryDirectory(prefix="tileprobe-operator-")
    return CustomOperator(Workshop(package, scratch.name, {}, []), name or known[0], scratch)


def numpy_type(kind: str) -> Any:
    name = TYPES.get(kind, ("", ""))[1]
    if not name:
        raise _core.InputError(f"NumPy has no type for {kind}")
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


class CustomOperator:
    """Takes its inputs and then its attributes, in the order of its definition or by their names.

    Gives its output, or a tuple of several. An output that is passed by its name is filled, and needs no inference.
    """

    def __init__(self, workshop: Workshop, name: str, keep: object = None) -> None:
        self._keep = keep
        self.definition = workshop.definition(name)
        workshop.prepare_variants(name)
        main = workshop.write("call.cpp", generated.CALLING_MAIN)
        self._program = workshop.build([main, *workshop.host_sources(name, infers=True)])
        self._workshops = {self.definition.name: workshop}

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        op = self.definition
        given = self._bind(arguments, named)
        arrays: dict[int, Any] = {}
        words = [op.name, op.name]
        for parameter in op.inputs:
            words += _operand(parameter, given.get(parameter.name), arrays)
        for attribute in op.attributes:
            words += _attribute(attribute, given.get(attribute.name, attribute.default))
        for parameter in op.outputs:
            value = given.get(parameter.name)
            words += ["-1"] if value is None else _operand(parameter, value, arrays)
        server = self._program.serve = _Allocator(self._workshops)
        ending = self._program.run(words)
        if ending.status == _REFUSED and server.refusal:
            raise _core.InputError(server.refusal)
        if ending.status:
            where = frames.prefix((ending.file, ending.line or 0) if ending.file else None)
            raise ascendc.KernelError(f"{op.name} did not complete: {where}{ending.failure}")
        uses_torch = any(not isinstance(each, np.ndarray) for each in _members(given.values()) if frames.is_array(each))
        results = []
        for parameter in op.outputs:
            made = [_as_torch(array) if uses_torch else array for array in server.outputs.get(parameter.name, [])]
            for target in _members([given.get(parameter.name)]):
                if frames.is_array(target):
                    result = arrays[id(target)]
                    target[...] = result if isinstance(target, np.ndarray) else _as_torch(result)
            results.append(given.get(parameter.name, made if parameter.option == "dynamic" else next(iter(made), None)))
        return results[0] if len(results) == 1 else tuple(results)

    def _bind(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        op = self.definition
        order = [each.name for each in op.inputs] + [each.name for each in op.attributes]
        known = [*order, *(each.name for each in op.outputs)]
        given = dict(zip(order, arguments, strict=False))
        if len(arguments) > len(order) or any(name in given or name not in known for name in named):
            raise _core.InputError(f"{op.name} takes {', '.join(dict.fromkeys(known))}, each once")
        return {name: value for name, value in (given | named).items() if value is not None}


class _Allocator(Kernels):
    def __init__(self, workshops: dict[str, Workshop]) -> None:
        super().__init__(workshops)
        self.outputs: dict[str, list[Any]] = {}

    def on_output(self, name: str, kind: str, shape: str) -> int:
        array = np.zeros(json.loads(shape), numpy_type(kind))
        self.outputs.setdefault(name, []).append(array)
        return int(array.ctypes.data)


def _members(values: Any) -> Iterator[Any]:
    for value in values:
        yield from value if isinstance(value, list | tuple) else [value]


def _operand(parameter: Parameter, value: Any, arrays: dict[int, Any]) -> list[str]:
    """`arrays` keeps a dense copy of each tensor, by its id."""
    if value is None:
        return ["0"]
    if parameter.form != "tensor":
        return _numbers(parameter.name, value)
    tensors = list(_members([value]))
    if not all(map(frames.is_array, tensors)) or (len(tensors) != 1 and parameter.option != "dynamic"):
        raise _core.InputError(
            f"`{parameter.name}` takes {'a list of arrays' if parameter.option == 'dynamic' else 'an array'}"
        )
    words = [str(len(tensors))]
    for tensor in tensors:
        array = arrays.setdefault(id(tensor), _dense_copy(tensor))
        if array.dtype.name not in _VENDOR_TYPES:
            raise _core.InputError(f"`{parameter.name}` has the type {array.dtype.name}, which no operator takes")
        words += map(str, (_VENDOR_TYPES[array.dtype.name], array.ndim, *array.shape, array.ctypes.data))
    return words


def _attribute(attribute: Attribute, value: Any) -> list[str]:
    if value is None:
        raise _core.InputError(f"the attribute `{attribute.name}` is required")
    words = ["1", str(value)] if attribute.kind == "str" else _numbers(attribute.name, value)
    if words[0] != "1" and attribute.kind in ("bool", "int", "float"):
        raise _core.InputError(f"the attribute `{attribute.name}` takes one number")
    return words


def _numbers(name: str, value: Any) -> list[str]:
    values = np.asarray(value.tolist() if frames.is_array(value) else value).reshape(-1)
    if values.dtype.kind not in "biuf":
        raise _core.InputError(f"`{name}` takes numbers, not {value!r}")
    return [str(len(values)), *(repr(item if isinstance(item, float) else int(item)) for item in values.tolist())]


def _dense_copy(tensor: Any) -> Any:
    if not isinstance(tensor, np.ndarray):
        torch, tensor = sys.modules["torch"], tensor.detach().cpu()
        is_bf16 = tensor.dtype == torch.bfloat16
        tensor = tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16) if is_bf16 else tensor.numpy()
    return np.array(tensor, tensor.dtype.newbyteorder("="), order="C")


def _as_torch(array: Any) -> Any:
    torch = sys.modules["torch"]
    is_bf16 = array.dtype == ml_dtypes.bfloat16
    return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16) if is_bf16 else torch.from_numpy(array)
