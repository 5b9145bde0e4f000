"""Captures launches and tensor operations, and replays them on the same memory.

Hardware runs nothing during a capture. We run everything, since later steps need the results' shapes, and put the
memory back when the capture ends.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from tileprobe import _stream
from tileprobe.torch_npu.tensor import as_host_tensors

__all__ = ["NPUGraph", "graph", "graph_pool_handle", "is_current_stream_capturing"]
__tracebackhide__ = True

_Result = TypeVar("_Result")
_NOT_REPLAYED = {
    "__get__",
    "__set__",
    "empty_like",
    "new_empty",
    "new_empty_strided",
    "requires_grad_",
    "register_hook",
}


class _Step(NamedTuple):
    work: Callable[..., Any]
    operands: tuple[tuple[Any, ...], dict[str, Any]]
    results: list[Any]


class NPUGraph:
    def __init__(self) -> None:
        self._steps: list[_Step] | None = None
        self._before: dict[int, tuple[Any, Any]] = {}  # By address: a storage and a copy of it.

    def capture_begin(self, pool: object = None, capture_error_mode: str = "global") -> None:
        if is_current_stream_capturing():
            raise RuntimeError("a graph is already being captured")
        self._steps = []
        _stream.capture = self

    def capture_end(self) -> None:
        if _stream.capture is not self:
            raise RuntimeError("this graph is not being captured")
        _stream.capture = None
        while self._before:
            storage, copy = self._before.popitem()[1]
            storage.copy_(copy)

    def record(self, work: Callable[..., _Result], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> _Result:
        if self._steps is None or getattr(work, "__name__", "") in _NOT_REPLAYED:
            return work(*arguments, **keywords)
        operands = _aliases((arguments, keywords))
        for tensor in _tensors(operands):
            storage = tensor.untyped_storage()
            if storage.data_ptr() not in self._before:
                self._before[storage.data_ptr()] = storage, storage.clone()
        result = work(*arguments, **keywords)
        self._steps.append(_Step(work, operands, _tensors(_aliases(result))))
        return result

    def replay(self) -> None:
        if self._steps is None:
            raise RuntimeError("a graph must be captured before it is replayed")
        for step in self._steps:
            arguments, keywords = _aliases(step.operands)
            results = _tensors(step.work(*arguments, **keywords))
            with as_host_tensors():
                for captured, fresh in zip(step.results, results, strict=True):
                    if captured.data_ptr() != fresh.data_ptr():
                        captured.copy_(fresh.detach())

    def reset(self) -> None:
        self._steps = None

    def pool(self) -> tuple[int, int]:
        return graph_pool_handle()


def _tensors(values: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def _aliases(values: Any) -> Any:
    """The same memory under new tensors, whose shapes a later `squeeze_` or the like leaves alone."""

    def alias(tensor: Any) -> Any:
        with as_host_tensors():
            return tensor.data.as_subclass(type(tensor))

    return tree_map_only(torch.Tensor, alias, values)


@contextlib.contextmanager
def graph(npu_graph: NPUGraph, *_: object, **__: object) -> Iterator[None]:
    npu_graph.capture_begin()
    try:
        yield
    finally:
        npu_graph.capture_end()


def graph_pool_handle() -> tuple[int, int]:
    return 0, 1


def is_current_stream_capturing() -> bool:
    return _stream.capture is not None
