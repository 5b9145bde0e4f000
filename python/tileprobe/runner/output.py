"""Where a command's report goes: the terminal, and the files that its options name."""

import argparse
import contextlib
import os
import sys
from typing import TextIO

from tileprobe import _core

STANDARD_OUTPUT = "-"

_USUAL_WIDTH = 100
_LEAST_WIDTH = 60


def _sarif(report: _core.Report, folder: str | None) -> str:
    from importlib.metadata import version

    return report.to_sarif(version("tileprobe"), folder)


_WRITERS = {
    "json": _core.Report.to_json,
    "markdown": _core.Report.to_markdown,
    "sarif": _sarif,
    "html": _core.report_page,
}


class ReportOutput:
    """Made before the work starts, so that a path that cannot be written is refused at once."""

    def __init__(self, arguments: argparse.Namespace, inputs: list[str]) -> None:
        asked = {form: path for form in _WRITERS if (path := getattr(arguments, form, None)) is not None}
        self.takes_stdout = asked.get("json") == STANDARD_OUTPUT
        self.files = {form: path for form, path in asked.items() if (form, path) != ("json", STANDARD_OUTPUT)}
        self.folder: str | None = None  # The report names files relative to it, or else to the working folder.
        self._strict = getattr(arguments, "strict", False)
        forms: dict[str, str] = {}
        for form, path in self.files.items():
            refuse_unwritable(path)
            _refuse_input(f"--{form}", path, inputs)
            if (other := forms.setdefault(os.path.realpath(path), form)) != form:
                raise _core.InputError(f"--{other} and --{form} name the same file")
        if "html" in self.files:
            _core.keep_pictures()

    def deliver(self, report: _core.Report) -> int:
        """Shows and saves the report, and gives the command's exit status."""
        try:
            for form, path in self.files.items():
                _core.write_file(path, _WRITERS[form](report, self.folder))
        finally:
            show(
                report.to_json(self.folder)
                if self.takes_stdout
                else report.to_text(wants_colour(sys.stdout), _width(), self.folder)
            )
        return 1 if self._strict and report.verdict == "acceptable" else report.exit_status


def explain(cause: str) -> None:
    show(_core.explain(cause, wants_colour(sys.stdout), _width()))


def complain(sentence: str) -> None:
    """One line on standard error, in which nothing of the user's text can steer the terminal."""
    plain = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in sentence)
    with contextlib.suppress(OSError):
        os.write(2, f"tileprobe: {plain}\n".encode())


def _refuse_input(flag: str, path: str, inputs: list[str]) -> None:
    if os.path.isfile(path) and any(os.path.isfile(other) and os.path.samefile(path, other) for other in inputs):
        raise _core.InputError(f"{flag} names {path}, which is an input and would be overwritten")


def refuse_unwritable(path: str, what: str = "the report") -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if not path:
        reason = "the name is empty"
    elif os.path.isdir(path) or path.endswith(os.sep):
        reason = "it is a folder"
    elif os.path.exists(path) and not os.access(path, os.W_OK):
        reason = "it is read-only"
    elif os.path.exists(path) and not os.path.isfile(path):
        return  # A pipe or a device is written in place.
    elif not os.path.isdir(folder):
        reason = "its folder does not exist"
    elif not os.access(folder, os.W_OK | os.X_OK):
        reason = "its folder is read-only"
    else:
        return
    raise _core.InputError(f"cannot write {what} to {path!r}: {reason}")


def wants_colour(stream: TextIO | None) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return stream is not None and stream.isatty()


def _width() -> int:
    try:
        return min(max(os.get_terminal_size(1).columns or _USUAL_WIDTH, _LEAST_WIDTH), _USUAL_WIDTH)
    except OSError:
        return _USUAL_WIDTH


def show(text: str) -> None:
    if sys.stdout is None:
        return
    try:
        sys.stdout.buffer.write(text.removesuffix("\n").encode() + b"\n")
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python would try the rest of the buffer again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise _core.InputError(f"cannot write the report to standard output: {error.strerror}") from None
