"""Takes a kernel through the whole pipeline when something asks for that, and once however often it is launched."""

import contextlib
import dataclasses
import os
from collections.abc import Sequence
from typing import Any

from tileprobe import _core, _route
from tileprobe.base.wording import printable
from tileprobe.pypto import config, option_table, pass_names, platform
from tileprobe.pypto.enums import RunMode
from tileprobe.pypto.error import WRONG_VALUE, PassError, VerifyError, rejected

Graph = _core.ir.Graph

_MISMATCH = 0xFB4001
_NO_PASSES: tuple[list[str], ...] = ([], ["no_verify"])


class WrongPass(VerifyError):
    """Verification finds that a pass changes what a kernel computes."""

    report: _core.Report


@dataclasses.dataclass
class _Compiled:
    kernel: "_core.driver.Kernel"
    own_passes: list[_route.OwnPass]
    keeps_stages: bool
    has_dumped: bool = False
    reports: dict[tuple[tuple[int, ...], ...], _core.Report] = dataclasses.field(default_factory=dict)  # By shapes.


class Compiler:
    """Of one captured kernel, under the options in force at its capture."""

    def __init__(self, graph: Graph, dtypes: list[str]) -> None:
        self._graph = graph
        self._dtypes = dtypes
        self._is_950 = platform.is_950()
        self._debugging = config.get_debug_options()
        verifying = config.get_verify_options()
        self._filter = list(verifying["pass_verify_pass_filter"]) if verifying["enable_pass_verify"] else []
        if self._filter == option_table.defaults("verify")["pass_verify_pass_filter"]:
            self._filter = ["all"]
        self._compiled: _Compiled | None = None
        self._folder = ""
        self._passes_of_folder: list[_route.OwnPass] = []  # Another pipeline numbers its passes anew.
        self._owes_estimate = config.get_options("runtime")["run_mode"] == RunMode.SIM
        self._warnings: set[str] = set()

    def output_folder(self, is_fresh: bool = False) -> str:
        """Where all of the kernel's files go. It is made with the first of them."""
        if is_fresh or not self._folder or self._passes_of_folder != _route.own_passes:
            self._passes_of_folder = list(_route.own_passes)
            self._folder = os.path.abspath(os.fsdecode(_core.new_output_path()))
        return self._folder

    def is_called_for(self) -> bool:
        if _route.route.is_trial:
            return bool(_route.own_passes) or _route.route.verifies_passes
        return _is_demanded() or bool(
            self._filter not in _NO_PASSES or self._dumps_graphs() or any(self._launch_files())
        )

    def filtered_passes(self) -> list[str]:
        """Those that the verify options ask for."""
        if _route.route.is_trial or self._filter in _NO_PASSES:
            return []
        return pass_names.chosen(self._filter, "pass_verify_pass_filter", VerifyError)

    def verify(self, tensors: Sequence[Any], names: list[str], files: "_core.Verification | None") -> _core.Report:
        """Verifies these passes, or all for none, and leaves the tensors as they are."""
        compiled = self._compile(keeps_stages=True)
        is_whole = len(names) in (0, len(_core.driver.pass_names()) + len(compiled.own_passes))
        report = compiled.kernel.verify(tensors, self._dtypes, [] if is_whole else names, files)
        if is_whole:
            compiled.reports[_shapes(tensors)] = report
        if report.verdict == "bug" and not _route.route.verifies_passes and not _core.driver.is_diagnosed():
            self._warn(report.summary)
        return report

    def prepare(self, tensors: Sequence[Any] | None) -> "_core.driver.Kernel | None":
        """Compiles if that is called for, and verifies under `--verify-passes`. None where the interpreter serves."""
        if not self.is_called_for():
            return None
        verifies = _route.route.verifies_passes and tensors is not None
        compiled = self._compile(keeps_stages=verifies or self._filter not in _NO_PASSES)
        if self._dumps_graphs() and not compiled.has_dumped:
            named = ["all"] if self._debugging["compile_debug_mode"] == 1 else self._debugging["dump_pass_graph"]
            wanted = pass_names.chosen(named, "dump_pass_graph", PassError)
            compiled.kernel.write_graph_files(self.output_folder(), wanted)
            compiled.has_dumped = True
        if failure := compiled.kernel.failure:
            self._give_up(*failure)
            return None
        if tensors is not None and verifies:
            self._require_right(compiled.reports.get(_shapes(tensors)) or self.verify(tensors, [], None))
        return compiled.kernel

    def launch(self, interpreted: Graph, tensors: Sequence[Any], file: str, line: int) -> None:
        self._leave_estimate(tensors)
        kernel = self.prepare(tensors)
        if kernel is None:
            return _core.launch_graph(interpreted, tensors, file, line, self._dtypes, [], False)
        swimlane, operands = self._launch_files()
        folder = self.output_folder() if swimlane or operands else ""
        if refusal := kernel.launch(interpreted, tensors, file, line, self._dtypes, folder, swimlane, operands):
            self._give_up(*refusal)

    def _leave_estimate(self, tensors: Sequence[Any]) -> None:
        """After a kernel in SIM mode, scripts open the estimated timeline. It is that of the first launch."""
        if self._owes_estimate and not _route.route.is_trial:
            self._owes_estimate = False
            folder = os.path.join(self.output_folder(), "CostModelSimulationOutput")
            with contextlib.suppress(_core.InputError):  # Nothing is lost with it, so the kernel still runs.
                _core.driver.write_estimate(self._graph, self._is_950, tensors, self._dtypes, folder)

    def _compile(self, keeps_stages: bool) -> _Compiled:
        known = self._compiled
        if known and known.own_passes == _route.own_passes and known.keeps_stages >= keeps_stages:
            return known
        own_passes = list(_route.own_passes)
        keeps_stages = keeps_stages or bool(own_passes) or self._dumps_graphs()
        kernel = _core.driver.Kernel(self._graph, self._is_950, own_passes, keeps_stages)
        self._compiled = _Compiled(kernel, own_passes, keeps_stages)
        return self._compiled

    def _dumps_graphs(self) -> bool:
        is_asked_for = self._debugging["compile_debug_mode"] == 1 or self._debugging["dump_pass_graph"]
        return bool(is_asked_for) and not _route.route.is_trial

    def _launch_files(self) -> tuple[bool, bool]:
        """Whether a launch writes its swimlane, and its tasks' operands."""
        if _route.route.is_trial:
            return False, False
        return self._debugging["runtime_debug_mode"] == 1, os.environ.get("PYPTO_DATADUMP_ENABLE") == "true"

    def _give_up(self, kind: str, reason: str) -> None:
        """Only a limit of ours lets a kernel go on, and only if it merely asked for a product of the pipeline."""
        if kind != "limit" or _is_demanded():
            raise rejected(WRONG_VALUE, f"`{self._graph.name}`: {reason}", PassError)
        self._warn(f"`{self._graph.name}` stays on the interpreter, as {reason}")

    def _require_right(self, report: _core.Report) -> None:
        if report.verdict == "pass":
            _core.add_assumption(
                printable(f"every pass of `{self._graph.name}` is verified; they are not the vendor's")
            )
        if report.verdict == "inconclusive":
            (_route.route.on_unverified or self._warn)(report.summary)
        if report.verdict == "bug" and not _core.driver.is_diagnosed():
            error = WrongPass(f"ErrCode: {_MISMATCH:X}, {report.summary}\n\n{report.to_text()}")
            error.report = report
            raise error

    def _warn(self, sentence: str) -> None:
        if sentence not in self._warnings:
            self._warnings.add(sentence)
            _core.driver.warn(sentence)


def _is_demanded() -> bool:
    return _route.route.full or bool(_route.own_passes)


def _shapes(tensors: Sequence[Any]) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(tensor.shape) for tensor in tensors)
