"""Runs files that define tests and leave it to someone else to call them."""

import ast
import importlib.util
import os
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from tileprobe import _core
from tileprobe.runner import script
from tileprobe.runner.witness import Witness

_PYTEST_USAGE_ERROR = 4
_PYTEST_NO_TESTS = 5
_SIGNS_OF_A_SCRIPT = ("__name__", "main", "globals", "run_tests")


def only_defines_tests(path: str) -> bool:
    """Whether `python FILE` would define tests and call none of them."""
    try:
        tree = ast.parse(script.read_source(path))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    tests = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef) and _is_test(node)}
    outside = [node for node in tree.body if not isinstance(node, ast.FunctionDef | ast.ClassDef)]
    starts_itself = any(_name(node) in _SIGNS_OF_A_SCRIPT for top in outside for node in ast.walk(top))
    return bool(tests) and not starts_itself and not any(_name(node) in tests for node in ast.walk(tree))


def run_suite(node_ids: list[str], arguments: list[str], witness: Witness) -> int:
    if importlib.util.find_spec("pytest") is None:
        return max(_run_without_pytest(node_id, witness) for node_id in node_ids)
    script.search_first(os.getcwd())
    import pytest

    options = ["-q", "--capture=no", "-o", f"cache_dir={witness.mailbox.folder}/pytest"]
    if witness.diagnoses:
        options += ["--tb=line", "-rN"]
    sys.argv = ["pytest", *options, *node_ids, *arguments]
    status = int(pytest.main(sys.argv[1:]))
    if status == _PYTEST_NO_TESTS or (status == _PYTEST_USAGE_ERROR and not witness.saw_exception):
        raise _core.InputError(f"pytest found no test to run in {' '.join(node_ids + arguments)}")
    return status


def _is_test(node: ast.FunctionDef | ast.ClassDef) -> bool:
    if isinstance(node, ast.FunctionDef):
        return node.name.startswith("test")
    return node.name.startswith("Test") or any(_name(base).endswith("TestCase") for base in node.bases)


def _name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _run_without_pytest(node_id: str, witness: Witness) -> int:
    path, _, wanted = node_id.partition("::")
    module = types.ModuleType(os.path.splitext(os.path.basename(path))[0])
    sys.argv = [path]
    if status := _attempt(lambda: script.load(path, module), witness):
        return status
    tests = [test for name, test in _tests(module) if not wanted or f"{name}::".startswith(f"{wanted}::")]
    if not tests:
        raise _core.InputError(f"there is no test {node_id}")
    return max(_attempt(test, witness) for test in tests)


def _attempt(test: Callable[[], object], witness: Witness) -> int:
    import unittest

    try:
        test()
    except unittest.SkipTest:
        pass
    except (Exception, SystemExit) as error:
        return script.ended_by(error, witness)
    return 0


def _tests(module: types.ModuleType) -> Iterator[tuple[str, Callable[[], object]]]:
    import unittest

    for name, value in list(vars(module).items()):
        if isinstance(value, types.FunctionType) and name.startswith("test"):
            yield name, _plain(name, value)
        elif isinstance(value, type) and (name.startswith("Test") or issubclass(value, unittest.TestCase)):
            for method in (method for method in dir(value) if method.startswith("test")):
                if issubclass(value, unittest.TestCase):
                    yield f"{name}::{method}", unittest.TestSuite([value(method)]).debug
                else:
                    yield f"{name}::{method}", _plain(method, getattr(value(), method))


def _plain(name: str, test: Any) -> Callable[[], object]:
    import inspect

    def call() -> None:
        try:
            inspect.signature(test).bind()
        except TypeError:
            raise _core.InputError(f"{name} takes fixtures, so it needs pytest, which is not installed") from None
        test()

    return call
