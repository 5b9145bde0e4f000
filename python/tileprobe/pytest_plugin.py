"""`pytest --tileprobe`. Every pytest loads this, so without the flag it imports and does nothing."""

import sys
from typing import Any


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("tileprobe")
    group.addoption("--tileprobe", action="store_true", help="run kernels on the simulated NPU, and diagnose failures")
    meaning = "diagnose at most N failures (default: 10)"
    group.addoption("--tileprobe-max", type=int, default=10, metavar="N", help=meaning)


def pytest_load_initial_conftests(early_config: Any) -> None:
    """A conftest.py may already import the vendor's packages."""
    options = early_config.known_args_namespace
    is_under_command = "tileprobe.runner.worker" in sys.modules  # `addopts` reaches the runs of `debug` too.
    if getattr(options, "tileprobe", False) and not is_under_command:
        from tileprobe._simulated_suite import SimulatedSuite

        early_config.pluginmanager.register(SimulatedSuite(options.tileprobe_max))
