"""Tracing: `function` records a block of plain Python, and the block's graph is run later."""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from types import TracebackType
from typing import Any, NamedTuple

from tileprobe.pypto import absent
from tileprobe.pypto.capture import blocks, values
from tileprobe.pypto.capture.launch import Captured, launch, verify_traced
from tileprobe.pypto.capture.recording import Recording
from tileprobe.pypto.converter import memory_of
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.enums import RunMode as RunMode
from tileprobe.pypto.error import WRONG_CALL, WRONG_TYPE, WRONG_VALUE, PyptoRtError, as_pypto_error, rejected
from tileprobe.pypto.tensor import Tensor


class _Traced(NamedTuple):
    kernel: Captured
    shapes: list[list[int]]  # Of its parameters; -1 for a dynamic axis.


_last: _Traced | None = None


class function:
    """`with function(name, *tensors):` traces its block. The tensors are the kernel's parameters."""

    def __init__(self, name: str, *arguments: object) -> None:
        self._name = name
        self._tensors = [argument for argument in arguments if isinstance(argument, Tensor)]

    def __enter__(self) -> "function":
        self._graph = Recording(self._name, sys._getframe(1), new_ir=False).__enter__()
        try:
            self._site = self._graph.site(self._name)
            values.bind_parameters(self._tensors, self._site)
        except BaseException:
            self._graph.__exit__()
            raise
        return self

    def __iter__(self) -> Iterator[None]:
        """Some scripts put the block inside a `for` over this, which runs it once."""
        yield

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        global _last
        graph, _last = self._graph, None
        graph.__exit__()
        for tensor in self._tensors:
            tensor.binding = None
        if isinstance(error, Exception) and (raised := as_pypto_error(error)) is not error:
            raise raised from None
        if error is None:
            if graph.block is not graph.body:
                raise blocks.left_early()
            dtypes = [tensor.dtype for tensor in self._tensors]
            shapes = [[size if isinstance(size, int) else -1 for size in each.shape] for each in self._tensors]
            _last = _Traced(Captured.under_present_options(graph.builder.finish(self._site), dtypes), shapes)
            verify_traced(_last.kernel)


def forget() -> None:
    global _last
    _last = None


def run_last(tensors: Sequence[Tensor]) -> None:
    """Launches the function that was traced last, on tensors from `from_torch`."""
    for position, tensor in enumerate(tensors, 1):
        if not isinstance(tensor, Tensor):
            raise rejected(
                WRONG_TYPE, f"argument {position} is a {type(tensor).__name__}, not a pypto.Tensor", PyptoRtError
            )
        if tensor.source is None:
            raise rejected(WRONG_CALL, f"argument {position} has no memory: make it with `from_torch`", PyptoRtError)
    if _last is None:
        raise rejected(WRONG_CALL, "there is nothing to run: no `pypto.function` has been traced", PyptoRtError)
    if len(tensors) != len(_last.shapes):
        message = f"{_last.kernel.graph.name} takes {len(_last.shapes)} tensors, but was given {len(tensors)}"
        raise rejected(WRONG_CALL, message, PyptoRtError)
    sources = [tensor.source for tensor in tensors]
    launch(_last.kernel, list(map(_seen_as, sources, _last.kernel.dtypes, _last.shapes, itertools.count(1))))


def _seen_as(source: Any, dtype: DataType, shape: list[int], number: int) -> Any:
    """A traced function takes only an address, so memory of the right size serves in any shape."""
    is_static = -1 not in shape
    if dtype.is_fp4:
        return memory_of(source, dtype, shape if is_static else None)
    if is_static and source.numel() == math.prod(shape):
        return source.view(shape)
    *rows, width = source.shape or [1]
    given = [*rows, width * source.element_size() * 8 // dtype.bits]
    if len(given) != len(shape) or any(size not in (-1, own) for size, own in zip(shape, given, strict=True)):
        message = f"argument {number} has the shape {given}, but the function was traced for {shape}"
        raise rejected(WRONG_VALUE, f"{message}; mark an axis that varies as dynamic", PyptoRtError)
    return source


def _device_run_once_data_from_host(*tensors: Tensor) -> None:
    run_last(tensors)


def _device_init() -> None:
    """The simulated device is always ready."""


def _device_fini() -> None:
    """The simulated device holds nothing to release."""


def _device_synchronize() -> None:
    """A launch has ended by the time that it returns."""


__path__: list[str] = []  # The `pl` dialect has modules under it.
__getattr__ = absent.refusing("pypto.runtime")
