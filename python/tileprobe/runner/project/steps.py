"""Runs a project's generator, its main and its verifier, in a scratch copy of its folder."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from tileprobe import _core, ascendc
from tileprobe._program import Program, build_program
from tileprobe.base import frames
from tileprobe.base.patching import Invocation, wrap
from tileprobe.runner import script
from tileprobe.runner.clock import TIMED_OUT
from tileprobe.runner.job import Job
from tileprobe.runner.project import arguments, files
from tileprobe.runner.project.layout import Project, Script
from tileprobe.runner.project.transcript import Transcript
from tileprobe.runner.witness import Witness

_Result = TypeVar("_Result")


def run(project: Project, job: Job, witness: Witness) -> int:
    """Gives the exit status of the first step that fails."""
    for assumption in project.assumptions:
        witness.assume(assumption)
    witness.enter("the compiler")
    build = project.build
    try:
        program = build_program(
            build.sources, include_dirs=build.include_dirs, defines=build.defines, auto_sync=build.auto_sync
        )
    except ascendc.CompileError as error:
        if not job.debug:
            print(error, file=sys.stderr)
        witness.raised(error)
        return 1
    return run_built(project, program, witness)


def run_built(project: Project, program: Program, witness: Witness) -> int:
    steps = _Steps(project, witness)
    return steps.run_main(program) if project.in_place else steps.run_all(program)


class _Steps:
    def __init__(self, project: Project, witness: Witness) -> None:
        self._project = project
        self._witness = witness
        self._copy = os.path.join(witness.mailbox.folder, "project", os.path.basename(project.folder))
        self._main_name = os.path.basename(project.build.sources[0])
        self._loaded: frames.NamedArrays = []

    def run_all(self, program: Program) -> int:
        project = self._project
        files.copy_project(project.folder, self._copy)
        frames.treat_as_copy(self._copy, project.folder)
        for generator in project.generators:
            if status := self._generate(generator):
                return status
        self._enter(project.main_folder)
        before = files.snapshot(self._copy)
        if status := self.run_main(program, self._golden_files):
            return status
        outputs = files.written(self._copy, before)
        if project.verifiers and not outputs:
            return self._nothing_to_verify()
        for function in ("numpy:fromfile", "numpy:load"):
            wrap(function, self._remember)
        status = max((self._verify(verifier, outputs) for verifier in project.verifiers), default=0)
        self._enter(project.main_folder)  # --golden names an output as main does.
        return status

    def run_main(self, program: Program, golden_files: Callable[[], frames.NamedArrays] = list) -> int:
        witness = self._witness
        witness.enter(f"the main function of {self._main_name}")
        argv = [os.path.splitext(self._main_name)[0], *self._project.main_arguments]
        ending, announced = self._listening(lambda: program.run(argv, timeout=witness.clock.left_for_host()))
        where = (ending.file, ending.line or 0) if ending.file else None
        exited = ending.failure in ("", f"exit status {ending.status}")
        timed_out = not exited and ending.status == TIMED_OUT
        reason = witness.clock.overdue(witness.subject) if timed_out else ending.failure
        if not exited:
            witness.remark(frames.prefix(where) + reason)
        if not exited and not reason.startswith("assertion"):
            witness.blocked(("timeout" if timed_out else "exception", reason, where))
            witness.offer(golden_files())
        elif ending.status or announced:
            witness.failed(ending.failure or f'{self._main_name} printed "{announced}"', where)
            witness.offer([*golden_files(), *ending.arrays])
        return ending.status or int(bool(announced))

    def _generate(self, generator: Script) -> int:
        interface = arguments.interface_of(self._in_copy(generator.path))
        status = self._run_script(generator, generator.arguments or [], interface)
        if status:
            self._witness.blocked(("exception", f"{generator.path} failed, so the kernel was not run", None))
        return status

    def _verify(self, verifier: Script, outputs: list[str]) -> int:
        interface = arguments.interface_of(self._in_copy(verifier.path))
        if verifier.arguments is None:
            goldens = [path for path in self._goldens() if path not in outputs]
            folder = self._in_copy(verifier.folder)
            sides = ([os.path.relpath(path, folder) for path in side] for side in (outputs, goldens))
            command_lines = arguments.for_verifier(verifier.path, interface, *sides)
        else:
            command_lines = [verifier.arguments]
        return max(self._check(verifier, words, interface) for words in command_lines)

    def _check(self, verifier: Script, words: list[str], interface: arguments.Interface) -> int:
        self._loaded.clear()
        status, announced = self._listening(lambda: self._run_script(verifier, words, interface))
        if announced:
            self._witness.failed(f'{verifier.path} printed "{announced}"')
        if status or announced:
            self._witness.offer(self._loaded)
        return status

    def _run_script(self, step: Script, words: list[str], interface: arguments.Interface) -> int:
        self._witness.enter(step.path)
        self._enter(step.folder)
        words = arguments.with_scenario(words, interface, self._project.scenario)
        original = os.path.join(self._project.folder, step.path)
        status = script.run_script(os.path.relpath(self._in_copy(step.path)), words, self._witness, shown_as=original)
        script.flush_open_files()  # The next step reads them.
        return status

    def _listening(self, step: Callable[[], _Result]) -> tuple[_Result, str]:
        """The step's result, and the line in which it said that it failed."""
        if not self._witness.diagnoses:
            return step(), ""
        with Transcript() as transcript:
            result = step()
        return result, transcript.failure

    def _nothing_to_verify(self) -> int:
        """An output left in the project by an earlier run would pass in its place."""
        reason = f"{self._main_name} wrote no file for {self._project.verifiers[0].path} to check"
        self._witness.remark(reason)
        self._witness.failed(reason)
        return 1

    def _remember(self, call: Invocation) -> Any:
        """A verifier's arrays are often gone by the time it gives its verdict."""
        array = call.proceed()
        if frames.is_array(array) and call.arguments and isinstance(call.arguments[0], str | os.PathLike):
            self._loaded.append((os.path.basename(call.arguments[0]), array))
        return array

    def _goldens(self) -> list[str]:
        """Those that this run made, or else those that came with the project."""
        times = {path: time for path, time in files.snapshot(self._copy).items() if not path.endswith(".py")}
        found = sorted(path for path in times if arguments.GOLDEN.search(os.path.basename(path)))
        return [path for path in found if times[path]] or found

    def _golden_files(self) -> frames.NamedArrays:
        import numpy

        return [(os.path.basename(path), numpy.fromfile(path, numpy.uint8)) for path in self._goldens()]

    def _in_copy(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._copy, path))

    def _enter(self, folder: str) -> None:
        for place in (folder, "."):
            for name in ("input", "output"):
                with contextlib.suppress(FileExistsError, NotADirectoryError):
                    os.makedirs(self._in_copy(os.path.join(place, name)))
        if not os.path.isdir(self._in_copy(folder)):
            raise _core.InputError(f"the project is to run in {folder}, which is not a folder")
        os.chdir(self._in_copy(folder))
