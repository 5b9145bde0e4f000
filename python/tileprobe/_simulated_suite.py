"""A suite that pytest runs itself, on the simulator. `debug` looks at each failure in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator
from typing import Any

import pytest

from tileprobe import _core, cli
from tileprobe.base import poison
from tileprobe.runner import hooks
from tileprobe.runner.hooks import seeds, vendor
from tileprobe.runner.job import Job


class SimulatedSuite:
    def __init__(self, most_diagnoses: int) -> None:
        try:
            self._job = Job.of(cli.parse(["debug", "."]))  # For the defaults of pyproject.toml.
        except _core.InputError as error:
            raise pytest.UsageError(str(error)) from None
        self._diagnoses_left = most_diagnoses
        self._undiagnosed = 0
        self._launches = 0
        self._faults = 0
        job = self._job
        _core.configure_device(job.soc, job.auto_sync, job.seed, 0, keep_history=False)
        _core.on_launch(self._after_launch)
        _core.padding.choose(job.padding == "read")
        vendor.install()
        hooks.share_with_children(job)
        self._restart_seeds = seeds.install(job.seed)
        poison.install()

    def pytest_report_header(self) -> str:
        return f"tileprobe: kernels run on a simulated {_core.chip()[0]}"

    @pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
    def pytest_runtest_setup(self) -> None:
        """Each test draws the numbers that it would draw alone, as it does under `debug`."""
        self._restart_seeds()
        self._launches = self._faults = 0

    @pytest.hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        is_hazard = report.passed and self._faults > 0 and call.when == "call"
        if not (is_hazard or report.failed) or hasattr(report, "wasxfail"):
            return
        verdict, text = self._diagnose(item) if self._is_about_kernels(call) else ("", "")
        if is_hazard and verdict != "pass":  # It is `pass` if a comment suppresses the finding.
            report.outcome = "failed"
            report.longrepr = text or "tileprobe: the test passes, but the checks found a fault in its kernel"
        elif text and report.failed and hasattr(report.longrepr, "addsection"):
            report.longrepr.addsection("tileprobe", text)
        elif text and report.failed:
            report.sections.append(("tileprobe", text))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._undiagnosed:
            terminalreporter.write_line(f"tileprobe: {self._undiagnosed} more not diagnosed; see --tileprobe-max")

    def _after_launch(self, findings: int) -> None:
        self._launches += 1
        self._faults += findings

    def _is_about_kernels(self, call: Any) -> bool:
        return self._launches > 0 or (
            call.excinfo is not None and type(call.excinfo.value).__module__.startswith("tileprobe")
        )

    def _diagnose(self, item: Any) -> tuple[str, str]:
        if self._diagnoses_left <= 0:
            self._undiagnosed += 1
            return "", ""
        self._diagnoses_left -= 1
        folder = str(item.config.invocation_params.dir)
        node = f"{item.path}::{item.nodeid.partition('::')[2]}"
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_XDIST")}
        with tempfile.TemporaryFile() as log:
            command = [sys.executable, "-m", "tileprobe", "debug", node, "--json", "-"]
            done = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
            if not done.stdout:
                log.seek(0)
                return "", b"".join(log.readlines()[-1:]).decode(errors="replace")
        verdict = json.loads(done.stdout)["verdict"]
        return verdict, _core.Report.from_json(done.stdout, folder).to_text(folder=folder).rstrip()
