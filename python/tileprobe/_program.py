"""Builds sources that have a `main`, and runs them in this process on the simulated NPU."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tileprobe import _core
from tileprobe._build import OWN_HEADERS, AnyPath, Defines, Paths, define_list, flush_output, path_list


@dataclass(frozen=True)
class ProgramExit:
    status: int  # As a shell gives it: 128 plus the number of a fatal signal, and 124 after the timeout.
    failure: str  # "exit status 1", "assertion `n > 0` failed"; empty for status 0.
    file: str | None  # Where it called exit, threw or crashed.
    line: int | None
    # If the device keeps history: the last contents of each host block that is as large as a device allocation.
    arrays: list[tuple[str, NDArray[np.uint8]]]


class Program:
    def __init__(self, built: _core.Program, name: str) -> None:
        self._built = built
        self._name = name
        self.serve: Callable[..., int] | None = None  # Gets the words of each request, and the commands of `system`.
        self.spoils_results = False  # Whatever a launch writes is made wrong.

    def run(self, argv: Sequence[AnyPath] = (), *, timeout: float | None = None) -> ProgramExit:
        """Runs `main` from fresh static variables. `argv` starts with the program's name, as in C."""
        flush_output()
        words = [os.fsencode(word) for word in argv or [self._name]]
        status, failure, file, line, blocks = self._built.run(words, timeout, self.serve, self.spoils_results)
        return ProgramExit(
            status, failure, file, line, [(name, np.frombuffer(data, np.uint8)) for name, data in blocks]
        )


def build_program(
    sources: Paths,
    *,
    include_dirs: Paths | None = None,
    defines: Defines | None = None,
    auto_sync: bool = True,
    binds_late: bool = False,
) -> Program:
    """Compiles the sources and links them together. Raises `ascendc.CompileError`.

    With `binds_late`, a function that no source defines is an error only when it is called.
    """
    files = path_list(sources)
    built = _core.Program(files, path_list(include_dirs), define_list(defines), OWN_HEADERS, auto_sync, binds_late)
    return Program(built, files[0].stem)
