"""Runs as a Python process that the test has started comes up, and gives it the simulated device too."""

import contextlib
import importlib
import os
import sys


def _start() -> None:
    with contextlib.suppress(ImportError):  # It may be another Python, without tileprobe.
        from tileprobe.runner import hooks

        hooks.install_in_child()
    # This file hides the system's own, which runs next.
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError:
        sys.modules[__name__] = this


_start()
