"""The Linux calls that keep every process of a run within reach."""

import contextlib
import ctypes
import os
import signal
import time

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_SECONDS_TO_TIDY_UP = 0.5
_SECONDS_TO_DIE = 5.0

_libc = ctypes.CDLL(None)


def fork_bound(on_parent_death: signal.Signals) -> int:
    """Forks a child that gets this signal when its parent dies, however that happens."""
    parent = os.getpid()
    child = os.fork()
    if child == 0:
        _prctl(_PR_SET_PDEATHSIG, on_parent_death)
        if os.getppid() != parent:
            signal.raise_signal(on_parent_death)
    return child


def adopt_orphans() -> None:
    """Makes this process the parent of every descendant that loses its own, even one in another session."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def end_descendants() -> None:
    """Asks first, so that a compiler removes its files, then kills. Each death hands us that process's children."""
    start = time.monotonic()
    asked: set[int] = set()
    while _reap() and (waited := time.monotonic() - start) < _SECONDS_TO_DIE:
        patient = waited < _SECONDS_TO_TIDY_UP
        for child in _children() - asked if patient else _children():
            with contextlib.suppress(OSError):
                os.kill(child, signal.SIGTERM if patient else signal.SIGKILL)
            asked.add(child)
        time.sleep(0.01)


def silence() -> None:
    """From now on this process reads nothing, and what it prints is lost."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)


def flush_c_streams() -> None:
    _libc.fflush(None)


def _prctl(option: int, value: int) -> None:
    _libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _reap() -> bool:
    """Collects the children that have ended, and says whether any is left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _children() -> set[int]:
    children = set()
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.add(int(name))
    return children
