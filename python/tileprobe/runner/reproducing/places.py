"""Checks where a result is to go before the work starts, so that no file of the user's is lost."""

import contextlib
import itertools
import os
from collections.abc import Iterable

from tileprobe import _core
from tileprobe.runner.output import refuse_unwritable

_DEFAULT_FOLDER = "reduced"


def is_archive(path: str) -> bool:
    with contextlib.suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(4) == b"PK\3\4"
    return False


def bundle_path(path: str | None, reports: Iterable[str | None]) -> str | None:
    """For --save, which replaces nothing but a bundle."""
    if path is None:
        return None
    refuse_unwritable(path, "the bundle")
    if any(report and os.path.realpath(report) == os.path.realpath(path) for report in reports):
        raise _core.InputError("--save and the report name the same file")
    if os.path.isfile(path) and os.path.getsize(path):
        try:
            _core.bundle.Bundle.read(path)
        except _core.InputError:
            raise _core.InputError(f"--save names {path}, which is no bundle and would be overwritten") from None
    return os.path.abspath(path)


def output_folder(path: str) -> str:
    """One that exists, or that can be made."""
    folder = os.path.abspath(path)
    nearest = folder if os.path.lexists(folder) else os.path.dirname(folder)
    if not path or not os.path.isdir(nearest):
        raise _core.InputError(f"--out {path!r}: {nearest if path else 'that'} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise _core.InputError(f"--out {path!r}: {nearest} is read-only")
    return folder


def new_folder(path: str | None) -> str:
    """One that holds nothing yet."""
    if path is None:
        names = itertools.chain([_DEFAULT_FOLDER], (f"{_DEFAULT_FOLDER}-{number}" for number in itertools.count(2)))
        path = next(name for name in names if not os.path.lexists(name))
    folder = output_folder(path)
    if os.path.isdir(folder) and os.listdir(folder):
        raise _core.InputError(f"--out {path!r} is not empty; give a new folder")
    return os.path.realpath(folder)
