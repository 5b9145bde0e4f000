"""Takes one graph through the dialect's passes, as far as something asks for that."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tileprobe import _core, _route
from tileprobe.pl.errors import InvalidOperationError
from tileprobe.pl.runtime.options import PassDumpLevel, VerificationLevel

__tracebackhide__ = True

Graph = _core.ir.Graph


class PassError(ValueError):
    """A pass fails, or leaves a graph that does not stand its verification."""


class WrongPass(AssertionError):
    """A pass changes what a kernel computes."""


class Lowering:
    def __init__(self, frontend: Graph, is_950: bool, level: VerificationLevel) -> None:
        self.frontend, self._is_950, self._level = frontend, is_950, level
        self._own_passes = list(_route.pl_passes)
        self._dump: Path | None = None  # A dump that lacks its inputs.
        self._report: _core.Report | None = None
        try:  # Our other passes keep every bit, and a diagnosis is best made on the kernel as it was written.
            self._legalized = _core.passes.legalize_tile_cast(frontend, "Ascend950" if is_950 else "")
        except _core.InputError as error:
            raise InvalidOperationError(str(error)) from None
        if level == VerificationLevel.ROUNDTRIP:
            self.lowered()

    @functools.cached_property
    def _kernel(self) -> "_core.driver.Kernel":
        return _core.driver.Kernel(self.frontend, self._is_950, self._own_passes, True, self._level.value)

    def lowered(self) -> Graph:
        """After every pass."""
        if failure := self._kernel.failure:
            raise PassError(f"`{self.frontend.name}`: {failure[1]}")
        return self._kernel.lowered

    def dump(self, folder: Path, level: PassDumpLevel) -> None:
        """Also what came before a pass that fails."""
        _core.pl.dump_passes(self._kernel, folder, level == PassDumpLevel.EXPLICIT)
        self._dump = folder
        if self._own_passes:
            self.lowered()

    def keep_inputs(self, tensors: Sequence[Any], dtypes: Sequence[str]) -> None:
        """The first that come are those on which `tileprobe bisect` runs the dump."""
        if self._dump is not None:
            _core.pl.dump_inputs(self._kernel, self._dump, tensors, dtypes)
            self._dump = None

    def verify(self, tensors: Sequence[Any], dtypes: Sequence[str]) -> _core.Report:
        """Once, on copies. Under `debug` a wrong pass becomes a finding."""
        self._report = self._report or self._kernel.verify(tensors, dtypes, [], None)
        return self._report

    def graph_for(self, tensors: Sequence[Any], dtypes: Sequence[str]) -> Graph:
        """What a launch runs. After a wrong pass, `debug` goes on without it, so that the kernel's own faults show."""
        is_diagnosed = _core.driver.is_diagnosed()
        graph = self.lowered() if self._own_passes else self._legalized
        if _route.route.verifies_passes or (self._own_passes and is_diagnosed):
            report = self.verify(tensors, dtypes)
            if report.verdict == "bug" and not is_diagnosed:
                raise WrongPass(f"{report.summary}\n\n{report.to_text()}")
            if report.verdict == "bug":
                graph = self._legalized
            elif report.verdict == "inconclusive":
                (_route.route.on_unverified or _core.driver.warn)(report.summary)
        return _core.padding.as_chosen(graph)
