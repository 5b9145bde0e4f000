"""Reads a project's files, and copies it to where its programs may write."""

import codecs
import os
import shutil
import stat

from tileprobe import _core

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_LONGEST_TEXT = 16 << 20
_MOST_FILES = 20_000
_MOST_BYTES = 8 << 30
_NOT_DATA = ("CMakeFiles", "__pycache__", "node_modules")


def read_text(path: str) -> str:
    """Empty if there is no such file."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as start:
            encoding = "utf-16" if start.read(2) in UTF16_MARKS else "utf-8-sig"
        with open(path, encoding=encoding, errors="replace") as file:
            return file.read(_LONGEST_TEXT)
    except OSError as error:
        raise _core.InputError(f"cannot read {path}: {error.strerror}") from None


def list_folder(folder: str) -> list[str]:
    """The paths in it, in order; none if there is no such folder."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise _core.InputError(f"cannot read {folder}: {error.strerror}") from None


def copy_project(folder: str, copy: str) -> None:
    """Links are followed and not copied, as a write through one would reach the user's file."""
    folders, files = _contents(folder, copy)
    try:
        for name in folders:
            os.makedirs(os.path.join(copy, name), exist_ok=True)
        for name in files:
            shutil.copy(os.path.join(folder, name), path := os.path.join(copy, name))
            os.chmod(path, os.stat(path).st_mode | stat.S_IWUSR)
            os.utime(path, (0, 0))  # So that `written` can tell it from what the run writes.
    except OSError as error:
        raise _core.InputError(f"cannot copy {folder} to a scratch folder: {error.strerror}") from None


def snapshot(folder: str) -> dict[str, int]:
    """The time of the last write to each file."""
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {path: os.lstat(path).st_mtime_ns for path in paths}


def written(folder: str, before: dict[str, int]) -> list[str]:
    return sorted(path for path, time in snapshot(folder).items() if before.get(path) != time)


def _contents(folder: str, copy: str) -> tuple[list[str], list[str]]:
    folders, files, size = [], [], 0
    for parent, children, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        leads_back = os.path.islink(parent) and os.path.realpath(os.path.dirname(parent) + "/x").startswith(real + "/")
        if "pyvenv.cfg" in names or (
            parent != folder and (leads_back or real == os.path.dirname(os.path.dirname(copy)))
        ):
            children.clear()
            continue
        children[:] = [name for name in children if not name.startswith(".") and name not in _NOT_DATA]
        folders.append(os.path.relpath(parent, folder))
        for path in (os.path.join(parent, name) for name in names):
            if os.path.isfile(path) and os.access(path, os.R_OK):
                files.append(os.path.relpath(path, folder))
                size += os.path.getsize(path)
        if len(files) + len(folders) > _MOST_FILES or size > _MOST_BYTES:
            limit = f"{_MOST_FILES} files or {_MOST_BYTES >> 30} GiB"
            raise _core.InputError(f"{folder} holds more than {limit}, which is too much to copy to a scratch folder")
    return folders, files
