"""A scratch image of the file system, in which a trial reads edited sources and writes its files.

The image of /home/me/op/test.py is ROOT/home/me/op/test.py. The test's folder and the working folder are copied, as far
as that is cheap. All else is a link to the real thing, so that `../common` is still found.
"""

import collections
import contextlib
import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

_MOST_COPIED_ENTRIES = 300
_MOST_COPIED_BYTES = 8 << 20
_MOST_NEIGHBOURS = 2000  # Of the test's folder. Each step further up allows a quarter as many.
_FEWEST_NEIGHBOURS = 100
_LEFT_OUT = ("__pycache__",)  # It could hold the code of a file from before its edit.


class Mirror:
    def __init__(self, root: str, since: float) -> None:
        """What was written after the time `since` is taken for an output of the test, and is copied at any size."""
        self.root = root
        self._since = since
        self._entries_left = _MOST_COPIED_ENTRIES
        self._bytes_left = _MOST_COPIED_BYTES
        self._links: list[str] = []
        self._filled: set[str] = set()

    def image(self, path: str) -> str:
        return self.root + os.path.abspath(path)

    def holds(self, path: str) -> bool:
        return os.path.exists(self.image(path))

    def build(self, folders: Iterable[str], edits: Mapping[str, str]) -> None:
        texts = {spell(path): text for path, text in edits.items() for spell in (os.path.abspath, os.path.realpath)}
        copied = list(dict.fromkeys([*map(os.path.abspath, folders), *map(os.path.dirname, texts)]))
        for folder in copied:
            os.makedirs(self.image(folder), exist_ok=True)
        for path, text in texts.items():
            Path(self.image(path)).write_bytes(text.encode(errors="surrogateescape"))
        for folder in copied:
            self._copy(folder)
        for folder in copied:
            for height, ancestor in enumerate(map(str, Path(folder).parents)):
                if len(entries := self._entries(ancestor)) <= max(_MOST_NEIGHBOURS >> 2 * height, _FEWEST_NEIGHBOURS):
                    self._filled.add(ancestor)
                    self._links += [entry.path for entry in entries]
        for path in self._links:
            self._link(path)

    def _copy(self, top: str) -> None:
        waiting = collections.deque([top])
        while waiting:
            folder = waiting.popleft()
            entries = self._entries(folder)
            self._filled.add(folder)
            for entry in entries:
                if os.path.lexists(self.image(entry.path)):
                    if entry.is_dir():
                        waiting.append(entry.path)
                elif not self._is_worth_copying(entry):
                    self._links.append(entry.path)
                elif entry.is_dir():
                    os.mkdir(self.image(entry.path))
                    waiting.append(entry.path)
                else:
                    with contextlib.suppress(OSError):
                        shutil.copy(entry.path, self.image(entry.path))

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        if folder in self._filled:
            return []
        try:
            return sorted(
                (each for each in os.scandir(folder) if each.name not in _LEFT_OUT), key=lambda each: each.name
            )
        except OSError:
            return []

    def _is_worth_copying(self, entry: os.DirEntry[str]) -> bool:
        try:
            status = entry.stat(follow_symlinks=False)
        except OSError:
            return False
        is_fresh = status.st_mtime >= self._since
        self._entries_left -= 1
        if stat.S_ISDIR(status.st_mode):
            is_tool = entry.name.startswith(".") or os.path.exists(os.path.join(entry.path, "pyvenv.cfg"))
            is_scratch = self.root.startswith(entry.path + os.sep)
            return not is_tool and not is_scratch and self._entries_left > (-_MOST_COPIED_ENTRIES if is_fresh else 0)
        if not stat.S_ISREG(status.st_mode):
            return False
        if not is_fresh and self._entries_left > 0 and status.st_size <= self._bytes_left:
            self._bytes_left -= status.st_size
            return True
        return is_fresh

    def _link(self, path: str) -> None:
        target = path
        if os.path.islink(path) and os.path.dirname(real := os.path.realpath(path)) in self._filled:
            target = self.image(real)
        with contextlib.suppress(FileExistsError):
            os.symlink(target, self.image(path))
