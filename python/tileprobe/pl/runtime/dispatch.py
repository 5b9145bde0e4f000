"""`simpler.worker.Worker`, for a harness that dispatches a `CompiledProgram` by hand."""

import itertools
from typing import TYPE_CHECKING, Any, NamedTuple

from tileprobe.pl.errors import unsupported
from tileprobe.pl.runtime.internals import internals_of
from tileprobe.pl.runtime.options import RunConfig, backend_of

if TYPE_CHECKING:
    from tileprobe.pl.runtime.compiled import CompiledProgram

__tracebackhide__ = True

__path__: list[str] = []  # It stands for `simpler` and for `simpler.worker`.

_CHIP_LEVEL = 2


class TaskArgs(NamedTuple):
    worker: "Worker"
    values: list[Any]


class Worker:
    def __init__(self, level: int = _CHIP_LEVEL, *, platform: str = "a2a3sim", **_: Any) -> None:
        if level != _CHIP_LEVEL:
            raise unsupported(f"a worker of several chips (level={level})")
        self.level, self.platform, self._backend = level, platform, backend_of(platform)
        self._is_open = False
        self._programs: dict[int, CompiledProgram] = {}
        self._ids = itertools.count()

    def init(self) -> None:
        self._is_open = True

    def close(self) -> None:
        self._is_open = False
        self._programs.clear()

    def register(self, program: "CompiledProgram") -> int:
        if program.backend_type != self._backend:
            raise ValueError(f"the program is compiled for {program.platform}, and the worker is on {self.platform}")
        self._programs[cid := next(self._ids)] = program
        return cid

    def unregister(self, cid: int) -> None:
        self._programs.pop(cid, None)

    def run(self, cid: int, args: TaskArgs, config: RunConfig | None = None) -> None:
        if not self._is_open:
            raise RuntimeError("the worker is not open: call init() first")
        if cid not in self._programs:
            raise ValueError(f"no program is registered as {cid!r}")
        if not isinstance(args, TaskArgs) or args.worker is not self:
            raise TypeError("the arguments must come from build_orch_args(..., worker=) with this worker")
        self._programs[cid](*args.values, config=config)


__getattr__ = internals_of("simpler")
