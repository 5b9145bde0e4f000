"""`ChipWorker`: a device that keeps memory and programs between launches."""

import ctypes
import sys
from collections.abc import Sequence
from typing import Any

from tileprobe.pl.runtime.arguments import DeviceTensor
from tileprobe.pl.runtime.compiled import CompiledProgram
from tileprobe.pl.runtime.options import RunConfig

__tracebackhide__ = True


class RegistrationHandle:
    __test__ = False

    def __init__(self, worker: "ChipWorker", compiled: CompiledProgram, cid: int) -> None:
        self.compiled, self.cid, self.closed = compiled, cid, False
        self._worker = worker

    def __call__(self, *given: Any, config: RunConfig | None = None) -> Any:
        if self.closed:
            raise RuntimeError("this handle has been unregistered")
        return self._worker.run(self.compiled, *given, config=config)

    def unregister(self) -> None:
        self.closed = True

    def __enter__(self) -> "RegistrationHandle":
        return self

    def __exit__(self, *_: object) -> None:
        self.unregister()


class ChipWorker:
    def __init__(self, config: RunConfig | None = None, *, level: int = 2, runtime: str = "", **_: Any) -> None:
        config = config or RunConfig()
        self.platform, self.device_id, self.level, self.runtime = config.platform, config.device_id, level, runtime
        self.initialized = True
        self._memory: dict[int, Any] = {}
        self._owned_tensors: set[DeviceTensor] = set()
        self._programs: dict[CompiledProgram, int] = {}

    @property
    def aicpu_dlopen_count(self) -> int:
        """One for each program that it has loaded."""
        return len(self._programs)

    def init(self) -> None:
        self.initialized = True

    def close(self) -> None:
        self.initialized = False
        self._memory.clear()
        self._owned_tensors.clear()

    def __enter__(self) -> "ChipWorker":
        self.init()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def register(self, compiled: CompiledProgram) -> RegistrationHandle:
        self._require_open()
        return RegistrationHandle(self, compiled, self._programs.setdefault(compiled, len(self._programs)))

    def run(self, compiled: CompiledProgram, *given: Any, config: RunConfig | None = None) -> Any:
        self.register(compiled)
        if any(isinstance(each, DeviceTensor) and each not in self._owned_tensors for each in given):
            raise ValueError("a DeviceTensor has been freed, or is another worker's")
        return compiled(*given, config=config)

    def alloc_tensor(self, shape: Sequence[int], dtype: Any, *, init: Any = None, worker_id: int = 0) -> DeviceTensor:
        self._require_open()
        buffer = sys.modules["torch"].empty(tuple(shape), dtype=dtype)
        if init is not None:
            if init.shape != buffer.shape or init.dtype != dtype:
                raise ValueError(f"init must be {dtype} {list(shape)}, and is {init.dtype} {list(init.shape)}")
            buffer.copy_(init)
        self._memory[buffer.data_ptr()] = buffer
        self._owned_tensors.add(tensor := DeviceTensor(buffer.data_ptr(), tuple(shape), dtype, buffer))
        return tensor

    def free_tensor(self, tensor: DeviceTensor, *, worker_id: int = 0) -> None:
        self._owned_tensors.discard(tensor)
        self._memory.pop(tensor.data_ptr, None)

    def malloc(self, nbytes: int, *, worker_id: int = 0) -> int:
        import torch

        tensor = self.alloc_tensor([nbytes], torch.uint8)
        self._owned_tensors.remove(tensor)
        return tensor.data_ptr

    def free(self, ptr: int, *, worker_id: int = 0) -> None:
        self._require_memory(ptr, 0)
        self._memory.pop(ptr, None)

    def copy_to(self, dst_dev_ptr: int, src_host_ptr: int, nbytes: int, *, worker_id: int = 0) -> None:
        self._require_memory(dst_dev_ptr, nbytes)
        ctypes.memmove(dst_dev_ptr, src_host_ptr, nbytes)

    def copy_from(self, dst_host_ptr: int, src_dev_ptr: int, nbytes: int, *, worker_id: int = 0) -> None:
        self._require_memory(src_dev_ptr, nbytes)
        ctypes.memmove(dst_host_ptr, src_dev_ptr, nbytes)

    def _require_open(self) -> None:
        if not self.initialized:
            raise RuntimeError("the worker is closed")

    def _require_memory(self, ptr: int, nbytes: int) -> None:
        if not any(start <= ptr <= ptr + nbytes <= start + held.nbytes for start, held in self._memory.items()):
            raise ValueError(f"the {nbytes} bytes at {ptr:#x} do not lie in memory that this worker has allocated")


Worker = ChipWorker
