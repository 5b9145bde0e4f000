"""Learns of each failed test from pytest and unittest, which catch its exception."""

from typing import Any

from tileprobe.base.patching import Invocation, wrap
from tileprobe.runner import errors
from tileprobe.runner.witness import Witness


def install(witness: Witness) -> None:
    def with_plugin(call: Invocation) -> Any:
        given = dict(zip(("args", "plugins"), call.arguments, strict=False)) | call.keywords
        ours = [_PytestPlugin(witness), *filter(None, [witness.roll])]
        return call.real(**given | {"plugins": [*(given.get("plugins") or []), *ours]})

    def noting(call: Invocation) -> Any:
        if isinstance(caught := call.keywords.get("err", call.arguments[-1]), tuple):
            witness.raised(caught[1])
            if errors.is_refusal(caught[1]):
                return call.arguments[0].stop()
        return call.proceed()

    wrap("pytest:main", with_plugin)
    for method in ("addFailure", "addError", "addSubTest"):
        wrap(f"unittest.result:TestResult.{method}", noting)


class _PytestPlugin:
    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._interrupted = False

    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> None:
        if early_config.pluginmanager.hasplugin("xdist"):
            args.append("-n0")  # Its workers would each have a device that we cannot see.

    def pytest_sessionstart(self) -> None:
        self._witness.log_crashes()  # pytest has just sent them elsewhere.

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        error = call.excinfo.value
        if type(error).__name__ == "CollectError" and error.__cause__:
            error = error.__cause__
        self._witness.raised(error)
        if errors.is_refusal(error):
            report.longrepr = "stopped by tileprobe"
            node.session.shouldfail = True

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        self._interrupted = excinfo.type is KeyboardInterrupt

    def pytest_unconfigure(self) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
