"""Runs an operator's unit tests or its aclnn caller, if that is what the target is."""

import os
import signal
import sys
import tempfile
from collections.abc import Callable

from tileprobe import _core, ascendc
from tileprobe._program import Program
from tileprobe.base import frames, processes
from tileprobe.runner.job import Job
from tileprobe.runner.mailbox import Mailbox
from tileprobe.runner.operators import bfloat16, callers, layout
from tileprobe.runner.operators.server import Server
from tileprobe.runner.operators.unit_tests import UnitTests
from tileprobe.runner.operators.workshop import Workshop
from tileprobe.runner.project import layout as projects
from tileprobe.runner.project import sources, steps
from tileprobe.runner.recorder import Recorder
from tileprobe.runner.witness import Witness

_UNNOTICED = 0
_exit_now = os._exit


def run(target: str, job: Job, witness: Witness) -> int | None:
    """Gives the exit status; None if the target is something else."""
    path = os.path.abspath(target)
    package = layout.package_around(path)
    try:
        if package and (tests := _tests_meant(package, path)):
            return _run_tests(package, tests, job, witness)
        if package and not _holds_caller(path):
            if (caller := callers.find(package)) is None:
                raise _core.InputError(
                    f"{target} has neither tests in {layout.UNIT_TESTS} nor an aclnn caller; give the caller, "
                    "or call the operator from a Python test with ascendc.operator"
                )
            path = caller
        project = projects.find(path, job) if _holds_caller(path) else None
        return _run_caller(project, job, witness) if project and callers.headers_wanted(project.build) else None
    except ascendc.CompileError as error:
        if not job.debug:
            print(error, file=sys.stderr)
        witness.raised(error)
        return 1


def workshop_for(package: layout.Package, job: Job, witness: Witness) -> Workshop:
    scratch = tempfile.mkdtemp(prefix="operator-", dir=witness.mailbox.folder)
    return Workshop(package, scratch, job.defines, [*map(os.path.abspath, job.include_dirs)])


def _tests_meant(package: layout.Package, path: str) -> list[str]:
    tests = package.unit_tests()
    inside = [test for test in tests if (test + os.sep).startswith(path + os.sep)]
    return inside or ([] if _holds_caller(path) else tests)


def _holds_caller(path: str) -> bool:
    """A folder is taken for a caller's only if its main is near its top."""
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    near = [source for place in ("", "src") for source in layout.sources_in(os.path.join(folder, place))]
    has_main = any(map(sources.has_main, near if os.path.isdir(path) else [path]))
    return has_main and any(map(callers.is_caller, near))


def _run_tests(package: layout.Package, tests: list[str], job: Job, witness: Witness) -> int:
    witness.enter("the compiler")
    suite = UnitTests(workshop_for(package, job, witness), tests, witness)
    program, server = suite.build()
    project = projects.Project(package.folder, True, sources.Build(tests, [], {}), [], job.arguments, ".", [], None, [])

    def attempt(witness: Witness) -> int:
        suite.enter_scratch(os.path.join(witness.mailbox.folder, "repository"))
        return steps.run_built(project, program, witness)

    return _run_and_doubt(attempt, program, server, job, witness)


def _run_caller(project: projects.Project, job: Job, witness: Witness) -> int:
    for assumption in project.assumptions:
        witness.assume(assumption)
    witness.enter("the compiler")
    program, server = callers.build(project.build, lambda package: workshop_for(package, job, witness), witness)
    return _run_and_doubt(lambda witness: steps.run_built(project, program, witness), program, server, job, witness)


def _run_and_doubt(
    attempt: Callable[[Witness], int], program: Program, server: Server, job: Job, witness: Witness
) -> int:
    """Many such tests only launch. One that passes is run again with its kernels' results made wrong."""
    home = os.getcwd()
    bfloat16.offer(witness.assume)
    program.serve, server.witness = server, witness
    status = attempt(witness)
    if not isinstance(witness, Recorder) or witness.is_trial or status or job.goldens:
        return status
    if witness.passed and witness.launched:
        if (child := processes.fork_bound(signal.SIGKILL)) == 0:
            try:
                processes.silence()
                os.chdir(home)
                witness.launches = 0  # So that the comparisons are not diagnosed.
                program.spoils_results = True
                server.witness = _Sceptic(Mailbox(tempfile.mkdtemp(dir=witness.mailbox.folder)), witness.clock)
                _exit_now(attempt(server.witness))
            finally:
                _exit_now(1)
        if os.waitpid(child, 0)[1] == _UNNOTICED:
            reason = "the test compares nothing: it also passes when all that its kernels write is made wrong"
            witness.blocked(("unverified", f"{reason}; name a golden with --golden", None))
    return status


class _Sceptic(Witness):
    """Ends its process as soon as the test notices anything."""

    diagnoses = True

    def raised(self, error: BaseException) -> None:
        _exit_now(1)

    def failed(self, reason: str, where: frames.Location | None = None) -> None:
        _exit_now(1)
