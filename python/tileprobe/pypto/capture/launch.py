"""Runs a captured graph on the simulated NPU."""

import dataclasses
import sys
from collections.abc import Sequence
from typing import Any

from tileprobe import _core, _stream
from tileprobe._build import flush_output
from tileprobe.base import frames
from tileprobe.pypto import config, platform
from tileprobe.pypto.capture import values
from tileprobe.pypto.compiler import Compiler
from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import WRONG_CALL, VerifyError, rejected
from tileprobe.pypto.verify import Verifier


@dataclasses.dataclass(frozen=True)
class Captured:
    graph: "_core.ir.Graph"  # The tensor graph: what the user wrote.
    compiled: "_core.ir.Graph"  # After the passes that change numbers.
    dtypes: list[DataType]  # Of its parameters.
    compiler: Compiler
    verifier: Verifier
    compiles_only: bool  # `compile_stage` stops before there is anything to run.

    @classmethod
    def under_present_options(cls, graph: "_core.ir.Graph", dtypes: list[DataType]) -> "Captured":
        stops_early = config.get_host_options()["compile_stage"] != 0
        compiler = Compiler(graph, [values.core_name(dtype) for dtype in dtypes])
        return cls(graph, graph.auto_cast(platform.is_950()), dtypes, compiler, Verifier(compiler), stops_early)


def launch(kernel: Captured, tensors: Sequence[Any]) -> None:
    """`tensors` are contiguous torch tensors, one for each parameter."""
    file, line = frames.location_of_call(sys._getframe()) or ("", 0)
    flush_output()
    dtypes = [values.core_name(dtype) for dtype in kernel.dtypes]

    def interpret(arguments: Sequence[Any], observers: list[object], rehearsal: bool) -> None:
        _core.launch_graph(kernel.graph, arguments, file, line, dtypes, observers, rehearsal)

    def run(arguments: Sequence[Any]) -> None:
        kernel.compiler.launch(kernel.compiled, arguments, file, line)

    compiled = None if kernel.compiles_only else kernel.compiled
    _stream.submit(kernel.verifier.launch, kernel.graph, compiled, list(tensors), interpret, run)


def verify_traced(kernel: Captured) -> None:
    """Verifies a function on the tensors that `set_verify_golden_data` gave for it, if it did, and compiles it."""
    if tensors := kernel.verifier.own_tensors():
        if len(tensors) != len(kernel.dtypes):
            message = f"{kernel.graph.name} takes {len(kernel.dtypes)} tensors, but in_out_tensors has {len(tensors)}"
            raise rejected(WRONG_CALL, message, VerifyError)
        launch(dataclasses.replace(kernel, compiles_only=True), tensors)
    kernel.compiler.prepare(None)
