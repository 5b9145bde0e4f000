"""`tileprobe debug` as a call, for a process that debugs many tests and has imported PyTorch once."""

import atexit
import os
import signal
import tempfile
from collections.abc import Sequence

from tileprobe import _core, cli
from tileprobe.runner import processes


def debug(target: str, options: Sequence[str] = (), folder: str | None = None) -> _core.Report:
    """Runs `tileprobe debug TARGET OPTIONS` in `folder`, silently, in a fork of this process.

    The caller must not have started OpenMP's threads, which a fork lacks: set OMP_NUM_THREADS=1, or compute nothing.
    Raises InputError where the command would exit with 2.
    """
    with tempfile.TemporaryDirectory(prefix="tileprobe-") as scratch:
        path = os.path.join(scratch, "report.json")
        if (child := processes.fork_bound(signal.SIGTERM)) == 0:
            try:
                atexit._clear()  # They are the caller's, and would run at the end of the test.
                processes.silence()
                os.dup2(os.open(os.path.join(scratch, "stderr"), os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
                os.chdir(folder or ".")
                cli.main(["debug", target, "--json", path, *options])
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        if not os.path.exists(path):
            with open(os.path.join(scratch, "stderr"), errors="replace") as said:
                raise _core.InputError(said.read().strip().rpartition("\n")[2] or f"{target} gave no report")
        with open(path, encoding="utf-8") as report:
            return _core.Report.from_json(report.read(), os.path.abspath(folder or "."))
