"""The graph that is being built, where in it the next node goes, and the user's line that it comes from."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.pl.errors import InvalidOperationError, rejected

if TYPE_CHECKING:
    from tileprobe.pl.values import Declared

_Self = TypeVar("_Self", bound="Building")


class Building:
    """Operations may read `is_950`, `is_dump`, `on_device`, `declared` and `call`. The rest is the translator's.

    An operation can be tried without a kernel, under `with Building("name")`.
    """

    def __init__(self, name: str, is_950: bool = False) -> None:
        self.builder = _core.ir.Builder(name)
        self.is_950 = is_950
        self.is_dump = False  # The compiler wrote it, so what a user may not write is no fault here.
        self.on_device = False  # Inside a device function or scope, as opposed to orchestration.
        self.declared: Declared | None = None  # The annotation of the assignment whose value is the present call.
        self.call = ""  # The operation under way, as the user spelt it, less `pl.`: "tile.add", "add".
        self.block = 0
        self.lines: list[frames.Location] = []  # The calls under way, outermost first.
        self._sites: dict[tuple[object, ...], int] = {}
        self._outer: Building | None = None

    def __enter__(self: _Self) -> _Self:
        global _current
        self._outer, _current = _current, self
        return self

    def __exit__(self, *_: object) -> None:
        global _current
        _current = self._outer

    @contextlib.contextmanager
    def inside(self, block: int) -> Iterator[None]:
        outer, self.block = self.block, block
        try:
            yield
        finally:
            self.block = outer

    def add(self, operation: str, operands: list[int], attributes: dict[str, Any]) -> tuple[list[int], list[int]]:
        """Appends a node to the present block, and gives its results and blocks."""
        try:
            return self.builder.add(self.block, operation, operands, attributes, self.site(operation))
        except _core.InputError as error:
            raise rejected(str(error)) from None

    def site(self, operation: str) -> int:
        call = self.call.rpartition(".")[2] or operation
        key = (call, *self.lines)
        if key not in self._sites:
            self._sites[key] = self.builder.site(list(dict.fromkeys(reversed(self.lines))), call)
        return self._sites[key]

    def where(self) -> frames.Location | None:
        return self.lines[-1] if self.lines else None


_current: Building | None = None


def active() -> Building | None:
    return _current


def current() -> Building:
    if _current is None:
        raise InvalidOperationError("this needs a kernel: use it under `pl.jit` or `pl.function`")
    return _current
