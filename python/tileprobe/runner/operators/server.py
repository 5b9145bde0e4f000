"""Answers what a running test or caller asks: commands, kernels, and the results of its checks."""

import contextlib
import ctypes
import json
import os
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.base.patching import Invocation, wrap
from tileprobe.runner import script
from tileprobe.runner.operators import layout, shell
from tileprobe.runner.operators.description import Call
from tileprobe.runner.operators.workshop import Workshop, unsupported
from tileprobe.runner.project import recipe
from tileprobe.runner.project.files import read_text
from tileprobe.runner.project.transcript import Transcript
from tileprobe.runner.recorder import Recorder
from tileprobe.runner.witness import Witness

_MOST_CALLS = 64
_loaded: frames.NamedArrays = []  # By the script that runs.


class Kernels:
    """All that a call of an operator needs."""

    def __init__(self, workshops: dict[str, Workshop], defines: dict[str, str] | None = None) -> None:
        """`workshops` are by the operator's type. `defines` go to the kernels."""
        self._workshops = {layout.spelling(name): (name, workshop) for name, workshop in workshops.items()}
        self._defines = defines or {}
        self._call: Call | None = None
        self.refusal = ""

    def __call__(self, request: str, *words: str) -> int:
        answer = getattr(self, f"on_{request}", None)
        return (answer(*words) or 0) if answer else -1

    def on_tiling(self, operator: str, *lists: str) -> None:
        self._call = Call.of(operator, *map(json.loads, lists))

    def on_kernel(self, operator: str, key: str) -> int:
        name, workshop = self._workshops[layout.spelling(operator)]
        return workshop.variant(name, int(key), self._call, self._defines)

    def on_refused(self, operator: str, reason: str) -> None:
        self.refusal = f"{operator} refuses the call: {reason}"

    def on_unsupported(self, what: str) -> None:
        raise unsupported(f"tileprobe does not support {what}")


class Server(Kernels):
    """For the user's own program."""

    def __init__(self, workshops: dict[str, Workshop], defines: dict[str, str], scripts: list[str]) -> None:
        """Tests run copies of `scripts`."""
        super().__init__(workshops, defines)
        self._originals = {read_text(path): path for path in reversed(scripts)}
        self._lacks_data = False
        self.witness: Witness
        for function in ("numpy:fromfile", "numpy:load"):
            wrap(function, _remember)

    def on_assume(self, assumption: str) -> None:
        self.witness.assume(assumption)

    def on_tiling(self, operator: str, *lists: str) -> None:
        super().on_tiling(operator, *lists)
        name, workshop = self._workshops.get(layout.spelling(operator), (None, None))
        if name and workshop and self._call and len(self.witness.operator_calls) < _MOST_CALLS:
            call = self._call._replace(operator=name)
            self.witness.operator_calls.append((workshop.package.folder, workshop.entry(name).parameters, call))

    def on_refused(self, operator: str, reason: str) -> None:
        super().on_refused(operator, reason)
        self.witness.remark(self.refusal)
        self.witness.blocked(("exception", self.refusal, None))

    def on_case(self, name: str) -> None:
        self.witness.enter(name)
        self._call, self._lacks_data = None, False

    def on_failed(self, file: str, line: str, text: str) -> None:
        self.witness.failed(text, (os.path.normpath(file), int(line)))

    def on_compared(self, file: str, line: str, dtype: str, address: str, size: str) -> None:
        """An assertion in a loop over elements has failed."""
        actual, golden, allowed = np.frombuffer(ctypes.string_at(int(address), int(size))).reshape(-1, 3).T
        if not isinstance(self.witness, Recorder) or not self.witness.launched or len(actual) < 2:
            return
        import ml_dtypes

        kind = ml_dtypes.bfloat16 if dtype == "bfloat16" else np.dtype(dtype)
        with np.errstate(all="ignore"):
            ours, theirs = (side.astype(kind) if _fits(side, kind) else side.copy() for side in (actual, golden))
            wrong = ~(abs(actual - golden) <= allowed)
        atol = float(np.nan_to_num(allowed[wrong].min() if wrong.any() else 0))
        self.witness.observe(
            ours, theirs, (0.0, atol, False), False, (os.path.normpath(file), int(line)), is_final=True
        )

    def on_system(self, line: str) -> int:
        return shell.run(line, self._run_command) << 8

    def _run_command(self, command: shell.Command) -> int:
        names = [os.path.basename(name) for name in re.findall(r"[\w./-]+\.py\b", command.text)]
        is_check = any(map(recipe.VERIFIER.fullmatch, names))
        if self._lacks_data and is_check and self.witness.diagnoses:
            return 1
        is_generator = not is_check and any(map(recipe.GENERATOR.fullmatch, names))
        with self._unobserved() if is_generator else contextlib.nullcontext():
            status, announced = self._listen(command) if is_check else (self._execute(command), "")
        if is_check and (status or announced):
            said = f'printed "{announced}"' if announced else f"ended with exit status {status}"
            self.witness.failed(f"{names[0]} {said}")
            self.witness.offer(_loaded)
        elif status and (is_generator or command.words[:1] == ["cd"]):
            self._lacks_data = True
            self.witness.blocked(("exception", f"`{command.text}` failed, so the test has no data", None))
            if self.witness.diagnoses:  # A kernel would be blamed for what it makes of garbage.
                _core.Program.skip_launches()
        return status

    @contextlib.contextmanager
    def _unobserved(self) -> Iterator[None]:
        """What a generator compares, such as the steps of an iteration, is no result of an earlier case's launch."""
        if not isinstance(self.witness, Recorder):
            yield
            return
        launches, self.witness.launches = self.witness.launches, 0
        try:
            yield
        finally:
            self.witness.launches += launches

    def _listen(self, command: shell.Command) -> tuple[int, str]:
        """Also gives the line in which it said that it failed."""
        if not self.witness.diagnoses:
            return self._execute(command), ""
        with shell.as_a_process(command), Transcript() as transcript:
            status = self._execute(command._replace(is_silent=False))
        return status, transcript.failure

    def _execute(self, command: shell.Command) -> int:
        _loaded.clear()
        if not command.script or not os.path.isfile(command.script[0]):
            return shell.run_outside(command)
        path, *arguments = command.script
        with shell.as_a_process(command):
            status = script.run_script(path, arguments, self.witness, self._originals.get(read_text(path)))
            script.flush_open_files()
        return status


def _fits(values: Any, kind: Any) -> bool:
    return bool(np.all((values.astype(kind).astype(values.dtype) == values) | np.isnan(values)))


def _remember(call: Invocation) -> Any:
    array = call.proceed()
    if frames.is_array(array) and call.arguments and isinstance(call.arguments[0], str | os.PathLike):
        _loaded.append((os.path.basename(call.arguments[0]), array))
    return array
