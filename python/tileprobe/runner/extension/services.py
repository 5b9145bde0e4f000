"""One loaded library: what its host code asks of Python, through tileprobe/torch/abi.h, and the calls into it."""

import builtins
import contextlib
import functools
import operator
import re
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import torch

from tileprobe import _core, _stream, torch_npu
from tileprobe._build import flush_output
from tileprobe._unsupported import UnsupportedError, unsupported_at
from tileprobe.ascendc import CompileError, KernelError
from tileprobe.base.frames import Location
from tileprobe.base.poison import poison_tensor
from tileprobe.runner.clock import TIMED_OUT
from tileprobe.runner.extension import operations, registration
from tileprobe.runner.extension.discovery import Library
from tileprobe.runner.extension.linker import Linker, Unit
from tileprobe.runner.extension.memory import Loans, Span
from tileprobe.runner.extension.outputs import Outputs, line_of, note_origin
from tileprobe.runner.job import Job
from tileprobe.runner.project.sources import code_of
from tileprobe.runner.witness import Witness
from tileprobe.torch_npu.tensor import as_device_tensors, as_host_tensors

__tracebackhide__ = True

_NOT_FOR_HOST_CODE = (UnsupportedError, _core.InputError, KernelError)  # It could not have met these on a device.
_one_at_a_time = threading.RLock()


class Services:
    def __init__(self, library: Library, job: Job, witness: Witness, outputs: Outputs) -> None:
        self.modules: dict[str, types.ModuleType] = {}
        self._library = library
        self._witness = witness
        self._outputs = outputs
        self._linker = Linker(library, job, self._initialize)
        self._loans = Loans()
        self._depth = 0
        self._thrown_at = b""

    def register(self) -> None:
        """A source that does not compile stops only its own operators, if there are others."""
        failures = []
        for source in (sources := self._library.registering):
            try:
                self._linker.unit(source)
            except CompileError as error:
                failures.append((source, error))
        for source, failure in failures:
            if len(failures) == len(sources) or "PYBIND11_MODULE" in code_of(source):
                raise failure
            registration.refuse_operators(code_of(source), failure)
        self._linker.load_needed()

    def _initialize(self, unit: Unit) -> None:
        with self._in_host_code():
            unit.initialize(self)

    def _entry(self, name: str, function: _core.extension.Function) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            launches = self._outputs.launches
            with self._in_host_code():
                result = function.call(self, arguments)
            self._outputs.returned(name, result, self._outputs.launches > launches)
            return result

        return call

    @contextlib.contextmanager
    def _in_host_code(self) -> Iterator[None]:
        flush_output()
        with _one_at_a_time, as_device_tensors():
            self._depth += 1
            self._thrown_at = b""
            try:
                yield
            finally:
                self._depth -= 1
                if not self._depth:
                    self._loans.settle()

    # What the core asks.

    def answer(self, service: str, arguments: list[Any]) -> tuple[bool, Any]:
        try:
            return True, getattr(self, service)(*arguments)
        except _NOT_FOR_HOST_CODE:
            raise
        except Exception as error:
            return False, str(error)

    def tensor_at(self, address: int, whole: bool) -> Span | None:
        return self._loans.span_at(address, whole)

    def unit_with_function(self, symbol: str, readable: str) -> Unit:
        return self._linker.with_function(symbol, readable, functools.partial(line_of, _core.extension.caller()))

    def unit_with_kernel(self, name: str) -> Unit:
        return self._linker.with_kernel(name, functools.partial(line_of, _core.extension.caller()))

    def threw(self, kind: str, message: str) -> NoReturn:
        raise _placed(getattr(builtins, kind)(message), line_of(self._thrown_at))

    def ended(self, status: int, failure: str, stack: bytes) -> NoReturn:
        """On a device this would have ended the process, so it counts even if the test catches it."""
        if not failure:
            raise SystemExit(status)
        where, witness = line_of(stack), self._witness
        reason = witness.clock.overdue("the host code") if status == TIMED_OUT else failure.replace("program", "code")
        witness.blocked(("timeout" if status == TIMED_OUT else "exception", reason, where))
        raise KernelError(reason)

    # Tensors.

    def function(self, name: str, arguments: list[Any]) -> Any:
        return self._made(name, arguments, operations.function)

    def method(self, name: str, arguments: list[Any]) -> Any:
        return self._made(name, arguments, operations.method)

    def combine(self, name: str, one: Any, other: Any) -> Any:
        return self._made(name, [one, other], lambda name, operands: getattr(operator, name)(*operands))

    def _made(self, name: str, arguments: list[Any], operation: Callable[[str, list[Any]], Any]) -> Any:
        stack = _core.extension.caller()
        result = operation(name, arguments)
        if "empty" in name:
            poison_tensor(result)
        if isinstance(result, torch.Tensor) and not any(result is each for each in arguments):
            note_origin(result, stack)
        return result

    def describe(self, tensor: Any) -> tuple[Any, ...]:
        with as_host_tensors():
            layout = tensor.shape, tensor.stride(), tensor.storage_offset(), tensor.untyped_storage().nbytes()
            return tensor.dtype, tensor.device, *layout, tensor.is_contiguous()

    def lend(self, tensor: Any) -> int:
        return self._loans.lend(tensor)

    def from_blob(self, address: int, shape: int | list[int], *rest: Any) -> Any:
        def given(kind: type) -> Any:
            return next((each for each in (*rest, *options) if isinstance(each, kind)), None)

        options = next((each for each in rest if isinstance(each, operations.Options)), ())
        shape = [shape] if isinstance(shape, int) else shape
        return self._loans.over(address, shape, given(list), given(torch.dtype) or torch.float32, given(torch.device))

    def vendor_function(self, name: str, *arguments: Any) -> Any:
        return getattr(torch_npu, name)(*arguments)

    def call_operator(self, name: str, overload: str, *arguments: Any) -> Any:
        return registration.call_operator(name, overload, arguments)

    # Plain values.

    attribute = staticmethod(getattr)
    constant = staticmethod(functools.partial(getattr, torch))
    device = staticmethod(torch.device)
    options = staticmethod(operations.Options)
    make_slice = staticmethod(slice)

    def make_tuple(self, *items: Any) -> tuple[Any, ...]:
        return items

    def text_of(self, value: Any) -> str:
        return str(value).removeprefix("torch.")

    def as_tensor(self, value: Any) -> Any:
        return value if value is None or isinstance(value, torch.Tensor) else self.refuse_argument(value, "a tensor")

    # Failures.

    def note_error(self) -> None:
        self._thrown_at = _core.extension.caller()

    def refuse_argument(self, value: Any, wanted: str) -> NoReturn:
        raise TypeError(f"the C++ code takes {wanted}, not {type(value).__name__}")

    def refuse(self, what: str) -> NoReturn:
        raise unsupported_at(what, line_of(_core.extension.caller()))

    def refuse_gradients(self, *arguments: Any) -> None:
        if torch.is_grad_enabled() and any(getattr(each, "requires_grad", False) for each in arguments):
            self.refuse("gradients through a torch::autograd::Function of C++")

    # Registration.

    define = staticmethod(registration.define)
    define_by_types = staticmethod(registration.define_by_types)

    def implement(self, space: str, name: str, key: str, function: _core.extension.Function) -> None:
        bare = re.sub(r"^\w+::", "", name.strip())
        registration.implement(space, bare, key, self._entry(f"{space}::{bare}", function))

    def open_module(self, name: str) -> None:
        self.modules[name] = types.ModuleType(name)

    def set_attribute(self, module: str, name: str, value: Any) -> None:
        setattr(self.modules[module], name, value)

    def export(self, module: str, name: str, function: _core.extension.Function, count: int, named: list[Any]) -> None:
        entry = functools.partial(_stream.submit, self._entry(name, function))
        registration.export(self.modules[module], name, entry, count, named)


def _placed(error: Exception, where: Location | None) -> Exception:
    vars(error)["host_line"] = where
    return error
