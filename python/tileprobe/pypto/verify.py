"""Verification: the user's goldens, prints and saves, and the launch that is watched for them."""

import dataclasses
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tileprobe import _core
from tileprobe.ascendc import KernelError
from tileprobe.base import frames
from tileprobe.base.wording import printable
from tileprobe.pypto import config
from tileprobe.pypto.capture.emit import emit_all, operator
from tileprobe.pypto.compiler import Compiler
from tileprobe.pypto.error import WRONG_TYPE, WRONG_VALUE, PyptoRtError, VerifyError, rejected
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt, integers
from tileprobe.pypto.tensor import Tensor

if TYPE_CHECKING:
    from tileprobe.runner.recorder import Recorder

__all__ = ["pass_verify_print", "pass_verify_save", "set_verify_golden_data"]

Graph = _core.ir.Graph
# Interprets the tensor graph. Takes its tensors, its observers, and whether it only rehearses the launch that follows.
Interpret = Callable[[Sequence[Any], list[object], bool], None]
Run = Callable[[Sequence[Any]], None]

_UNKNOWN_KEY = 0xF00006
_UNLIKE_SHAPE = 0xFB4002
_UNLIKE_DTYPE = 0xFB4003
_PLACEHOLDER = re.compile(r"\$(\w*)", re.ASCII)


@dataclasses.dataclass
class _Given:
    """What waits for the next kernel."""

    goldens: list[Any] = dataclasses.field(default_factory=list)
    tensors: list[Any] = dataclasses.field(default_factory=list)
    where: frames.Location | None = None


_given = _Given()
_recorder: "Recorder | None" = None


def report_to(recorder: "Recorder") -> None:
    """From now on the goldens count as the test's comparison."""
    global _recorder
    _recorder = recorder


def set_verify_golden_data(in_out_tensors: Sequence[Any] | None = None, goldens: Sequence[Any] | None = None) -> None:
    """Gives the next kernel a golden, or None, for each tensor parameter.

    A `pypto.function` is verified on copies of `in_out_tensors` as soon as it has been traced.
    """
    if in_out_tensors is not None:
        _given.tensors = _on_host(in_out_tensors, "in_out_tensors")
    if goldens is not None:
        _given.goldens = _on_host(goldens, "goldens", optional=True)
        _given.where = frames.location_of_call(sys._getframe())
    if _given.tensors and (misfit := _misfit(_given.tensors, _given.goldens)):
        _take()
        raise misfit


@operator(dynamic=True, tiled=False)
def pass_verify_print(*values: object, cond: SymInt = 1) -> None:
    """Prints tensors, scalars and text on one line, each time that a verified run passes here and `cond` holds."""
    tensors = [value for value in values if isinstance(value, Tensor)]
    scalars = [value for value in values if isinstance(value, SymbolicScalar)]
    emit_all("print", *tensors, format="".join(map(_format_of, values)), scalars=scalars, condition=_condition(cond))


@operator(dynamic=True, tiled=False)
def pass_verify_save(tensor: Tensor, fname: str | SymInt, cond: SymInt = 1, **scalars: SymInt) -> None:
    """Saves the valid part as tensor/FNAME.data, in which `$name` stands for that keyword's value in the run."""
    used: list[SymInt] = []

    def placeholder(match: re.Match[str]) -> str:
        if not match[1]:
            return "$$"
        if match[1] not in scalars:
            raise rejected(_UNKNOWN_KEY, f"pass_verify_save: no keyword gives {match[0]} of {fname!r}", VerifyError)
        used.append(scalars[match[1]])
        return "$s"

    if isinstance(fname, SymbolicScalar):
        scalars = {"name": fname}
        fname = "$name"
    name = _PLACEHOLDER.sub(placeholder, printable(str(fname)))
    emit_all("save", tensor, format=name, scalars=integers(used, "the values of $name"), condition=_condition(cond))


class Verifier:
    """Verifies one kernel, by the options in force at its capture: on its first launch, and again for new goldens."""

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._options = config.get_verify_options()
        self._printing = config.get_options("print")
        self._is_enabled = bool(self._options["enable_pass_verify"])
        self._tolerances = tuple(self._options["pass_verify_error_tol"])
        self._has_verified = False

    def own_tensors(self) -> list[Any]:
        """What a traced function is verified on at once; nothing if it waits for its launch."""
        return _given.tensors if self._is_enabled else []

    def launch(
        self, graph: Graph, compiled: Graph | None, tensors: Sequence[Any], interpret: Interpret, run: Run
    ) -> None:
        """Verifies the tensor graph and the passes if that is due, and then runs the kernel on the tensors."""
        given = _take()
        misfit = _misfit(tensors, given.goldens)
        is_due = self._is_enabled and bool(given.goldens or not self._has_verified)
        if is_due:
            if misfit:
                raise misfit
            is_interpreted = not self._compiler.is_called_for()
            one_run_serves = is_interpreted and compiled is not None and compiled.text() == graph.text()
            subjects = tensors if one_run_serves else [tensor.detach().clone().contiguous() for tensor in tensors]
            is_rehearsal = compiled is not None and not one_run_serves
            verdicts = self._verified(graph, tensors, subjects, given.goldens, interpret, is_rehearsal)
            self._report(graph, subjects, given, verdicts)
            if one_run_serves:
                return
        if compiled is None:
            self._compiler.prepare(tensors)
            return
        run(tensors)
        if _recorder and not is_due and len(given.goldens) == len(tensors) and not misfit:
            self._report(graph, tensors, given, _core.judge_goldens(graph, tensors, given.goldens, self._tolerances))

    def _verified(
        self,
        graph: Graph,
        inputs: Sequence[Any],
        tensors: Sequence[Any],
        goldens: list[Any],
        interpret: Interpret,
        is_rehearsal: bool,
    ) -> list[bool | None]:
        passes = self._compiler.filtered_passes()
        has_saved = os.path.exists(os.path.join(self._compiler.output_folder(), "tensor"))
        verification = _core.Verification(
            graph,
            saves_operations=bool(self._options["pass_verify_save_tensor"]),
            output=self._compiler.output_folder(is_fresh=has_saved),
            folder=self._options["pass_verify_save_tensor_dir"],
            tolerances=self._tolerances,
            digits=self._printing["precision"],
            threshold=self._printing["threshold"],
            edge_items=self._printing["edgeitems"],
        )
        try:
            interpret(tensors, [verification], is_rehearsal)
            verdicts = verification.compare(tensors, goldens)
            if passes:
                self._compiler.verify(inputs, passes, verification)
            verification.finish()
        except KernelError as error:
            verification.report_exception(printable(str(error)))
            verification.finish()
            raise
        finally:
            verification.discard()
        self._has_verified = True
        return verdicts

    def _report(self, graph: Graph, tensors: Sequence[Any], given: _Given, verdicts: list[bool | None]) -> None:
        if _recorder is None or not given.goldens:
            return
        if len(given.goldens) != len(tensors):
            counts = f"`{graph.name}` takes {len(tensors)} tensors but has {len(given.goldens)} goldens"
            _recorder.blocked(("unpaired", f"{counts}, so none was compared", given.where))
            return
        rtol, atol = self._tolerances
        tolerance = (rtol, atol, True)
        for actual, golden, passed in zip(tensors, given.goldens, verdicts, strict=True):
            if passed is not None:
                _recorder.observe(
                    actual, golden.reshape(actual.shape), tolerance, passed, given.where, self._is_enabled
                )


def _take() -> _Given:
    global _given
    taken, _given = _given, _Given()
    return taken


def _on_host(given: Sequence[Any], what: str, optional: bool = False) -> list[Any]:
    if not isinstance(given, list | tuple):
        raise rejected(WRONG_TYPE, f"set_verify_golden_data: {what} is a list, not a {type(given).__name__}")
    tensors = [item.source if isinstance(item, Tensor) and item.source is not None else item for item in given]
    for index, tensor in enumerate(tensors):
        if tensor is None and optional:
            continue
        if not hasattr(tensor, "untyped_storage"):
            raise rejected(WRONG_TYPE, f"set_verify_golden_data: {what}[{index}] is no torch tensor, and wraps none")
        if tensor.device.type != "cpu":
            message = f"set_verify_golden_data: {what} must be on CPU, and {what}[{index}] is on {tensor.device}"
            raise rejected(WRONG_VALUE, message, PyptoRtError)
    return tensors


def _misfit(tensors: Sequence[Any], goldens: Sequence[Any]) -> Exception | None:
    pairs = zip(tensors, goldens, strict=True) if len(tensors) == len(goldens) else ()
    for index, (tensor, golden) in enumerate(pairs):
        if golden is None:
            continue
        for code, wanted, found in (
            (_UNLIKE_DTYPE, tensor.dtype, golden.dtype),
            (_UNLIKE_SHAPE, list(tensor.shape) or [1], list(golden.shape) or [1]),
        ):
            if wanted != found:
                return rejected(code, f"goldens[{index}] is {found}, but its tensor is {wanted}", VerifyError)
    return None


def _format_of(value: object) -> str:
    if isinstance(value, Tensor):
        return "$t"
    return "$s" if isinstance(value, SymbolicScalar) else printable(str(value)).replace("$", "$$")


def _condition(cond: SymInt) -> SymInt:
    return cond if isinstance(cond, bool) else integers([cond], "cond")[0]
