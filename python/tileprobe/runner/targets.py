"""Tells what kind of thing TARGET is, and runs it."""

import os
import sys

from tileprobe import _core
from tileprobe.runner import extension, script, suite
from tileprobe.runner.extension import tasks
from tileprobe.runner.job import NATIVE_SUFFIXES, Job
from tileprobe.runner.witness import Witness

_KINDS = "a Python script, a pytest node id, an Ascend C source or a project folder"
_TESTS_OF_OPERATORS = ("csrc/ops/*/test*/test_*.py", "tests/*/test_*.py", "tests/python/*/test_*.py")


def run(job: Job, witness: Witness) -> int:
    """Gives the target's exit status."""
    path = job.target if os.path.exists(job.target) else job.target.partition("::")[0]
    if not os.path.exists(path):
        raise _core.InputError(f"{path or repr(path)} does not exist; give {_KINDS}")
    if task := tasks.find(path):
        extension.install(witness, job._replace(target=task.candidate))
        return tasks.run(task, job.arguments, witness)
    if os.path.isdir(path) or path.endswith(NATIVE_SUFFIXES):
        return _run_native(job, path, witness)
    if not (path.lower().endswith(".py") or _starts_python(path)):
        raise _core.InputError(f"{path} is not {_KINDS}")
    return _run_python(job, [job.target], witness)


def _run_native(job: Job, path: str, witness: Witness) -> int:
    from tileprobe.runner.operators import running as operators
    from tileprobe.runner.project import layout

    sys.dont_write_bytecode = True  # Nothing is written into the user's project.
    if (status := operators.run(path, job, witness)) is not None:
        return status
    if project := layout.find(path, job):
        from tileprobe.runner.project import steps

        return steps.run(project, job, witness)
    if not os.path.isdir(path):
        raise _core.InputError(f"{path} has no main function; give the test or the source that launches its kernels")
    tests = _python_tests(path)
    if not tests:
        raise _core.InputError(f"{path} holds neither a source with a main function nor a Python test")
    folder = os.path.abspath(path)
    os.chdir(folder)
    return _run_python(job._replace(target=folder), tests, witness)


def _run_python(job: Job, node_ids: list[str], witness: Witness) -> int:
    has_sources = extension.install(witness, job)
    if (job.defines or job.include_dirs) and not has_sources():
        raise _core.InputError("-D and -I are for native sources; a Python test gives them to ascendc.compile")
    home = os.getcwd()
    status = 0
    suites = [node_id for node_id in node_ids if not os.path.exists(node_id) or suite.only_defines_tests(node_id)]
    for path in (node_id for node_id in node_ids if node_id not in suites):
        status = script.run_script(path, job.arguments, witness) or status
        os.chdir(home)
    if suites:
        status = suite.run_suite(suites, job.arguments, witness) or status
    return status


def _starts_python(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            line = file.readline(256)
    except OSError as error:
        raise _core.InputError(f"cannot read {path}: {error.strerror}") from None
    return line.startswith(b"#!") and b"python" in line


def _python_tests(folder: str) -> list[str]:
    """Relative to the folder. Its only Python file is its test, whatever the name."""
    from pathlib import Path

    scripts = [path for place in ("", "test", "tests") for path in sorted(Path(folder, place).glob("*.py"))]
    tests = [path for path in scripts if path.stem == "test" or path.match("test_*") or path.match("*_test.py")]
    tests = tests or [path for place in _TESTS_OF_OPERATORS for path in sorted(Path(folder).glob(place))]
    if not tests and len(scripts) == 1 and scripts[0].name not in ("setup.py", "conftest.py", "__init__.py"):
        tests = scripts
    return [str(path.relative_to(folder)) for path in tests]
