"""What an exception out of the user's test means, and how it is shown."""

import contextlib
import opcode
import sys
import traceback

from tileprobe import _core
from tileprobe._unsupported import UnsupportedError
from tileprobe.base import frames
from tileprobe.base.wording import describe

Obstacle = tuple[str, str, frames.Location | None]  # Its kind, message and line.

_NEVER_A_CHECK = (ImportError, NotImplementedError, OSError)


def is_refusal(error: BaseException) -> bool:
    return isinstance(error, _core.InputError) and not _is_ascendc(error, "CompileError")


def is_failed_check(error: BaseException) -> bool:
    """An assertion, an exit with a failing status, `pytest.fail`, or a `raise` that the user wrote."""
    if isinstance(error, AssertionError | SystemExit) or type(error).__name__ == "Failed":
        return True
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None or isinstance(error, _NEVER_A_CHECK):
        return False
    code = last.tb_frame.f_code
    return frames.is_users(code.co_filename) and opcode.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


def obstacles(error: BaseException) -> list[Obstacle]:
    where = getattr(error, "host_line", None) or frames.location_of_error(error)  # An extension's C++ threw it.
    if _is_ascendc(error, "CompileError"):
        found = getattr(error, "obstacles", None) or [("compile-error", describe(error), None, None)]
        return [(kind, message, (file, line or 0) if file else where) for kind, message, file, line in found]
    if _is_ascendc(error, "KernelError") or any(isinstance(cause, UnsupportedError) for cause in chain(error)):
        return []  # It was recorded as it happened.
    return [] if hasattr(error, "is_recorded") else [("exception", describe(error), where)]


def chain(error: BaseException) -> list[BaseException]:
    """The exception, and those that were being handled when it was raised."""
    errors = [error]
    while (earlier := errors[-1].__cause__ or errors[-1].__context__) and earlier not in errors:
        errors.append(earlier)
    return errors


def show(error: BaseException, brief: bool) -> None:
    """Prints what Python would, less our own frames. `brief` leaves out what the report is about to say."""
    ours = (
        _is_ascendc(error, "CompileError") or _is_ascendc(error, "KernelError") or isinstance(error, UnsupportedError)
    )
    if is_refusal(error) or isinstance(error, BrokenPipeError) or (brief and ours):
        return
    if isinstance(error, SystemExit):
        text = "" if error.code is None or isinstance(error.code, int) else f"{error.code}\n"
    elif brief and is_failed_check(error):
        text = f"{frames.prefix(frames.location_of_error(error))}{describe(error)}\n"
    else:
        text = "".join(_without_our_frames(traceback.TracebackException.from_exception(error)).format())
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(text)


def _is_ascendc(error: BaseException, kind: str) -> bool:
    """Does not import that module, as it imports NumPy, which the test may want to configure first."""
    return isinstance(error, getattr(sys.modules.get("tileprobe.ascendc"), kind, ()))


def _without_our_frames(trace: traceback.TracebackException) -> traceback.TracebackException:
    trace.stack[:] = [frame for frame in trace.stack if not frames.is_ours(frame.filename)]
    for earlier in filter(None, (trace.__cause__, trace.__context__)):
        _without_our_frames(earlier)
    return trace
