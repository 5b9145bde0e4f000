"""The graph that is being built, and where in it the next node goes."""

import dataclasses
import sys
import time
from collections.abc import Hashable
from types import CellType, CodeType, FrameType
from typing import TYPE_CHECKING, Any

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.pypto.capture.paths import Paths
from tileprobe.pypto.error import WRONG_CALL, rejected

if TYPE_CHECKING:
    from tileprobe.pypto.control import Stage

# What findings call the operations that syntax makes, and no call.
_SPELLINGS = {"element": "indexing"} | dict.fromkeys(("move", "bind", "set_element", "set_scalar"), "assignment")


@dataclasses.dataclass(eq=False)
class Block:
    id: int
    paths: Paths  # Of the body that it is, or is a part of.
    parent: "Block | None" = None
    before: int = 0  # A place in the parent, just before the loop or branch that holds this block.
    merged_at: Hashable = None  # For an arm whose variables are merged afterwards: its place in the source.
    known: "tuple[_core.ir.Expr, bool] | None" = None  # For an arm: its condition, and whether that holds.
    # The variables that called functions have rebound in it, each with its old and its new value.
    undo: list[tuple[CellType, object, object]] = dataclasses.field(default_factory=list)

    def lineage(self) -> list["Block"]:
        """From the kernel's body down to this block."""
        return [*self.parent.lineage(), self] if self.parent else [self]


@dataclasses.dataclass
class Lessons:
    """What earlier attempts to capture a kernel have shown."""

    forked: set[Hashable] = dataclasses.field(default_factory=set)  # Branches whose arms cannot be merged.
    uncarried: set[Hashable] = dataclasses.field(default_factory=set)  # Variables that a loop must not copy.
    constant_counters: bool = False


class StartOver(BaseException):
    """Ends an attempt that has added to its lessons."""


class Recording:
    """`root` is the outermost frame that a site may name."""

    def __init__(self, name: str, root: FrameType | None, new_ir: bool, lessons: Lessons | None = None) -> None:
        self.builder = _core.ir.Builder(name)
        self.new_ir = new_ir
        self.lessons = lessons or Lessons()
        self.body = self.block = Block(0, Paths(None))
        self.prologue = Block(self.builder.reserve(0), Paths(None))  # What every path shares: it is never replayed.
        self.named_sizes: dict[str, _core.ir.Expr] = {}
        self.loops: list[Stage] = []  # The open ones, outermost first.
        self.can_rerun = False  # Whether the kernel's own body can be run once for each path.
        self.has_counters = False
        self.allows_cycles = False
        self.operands: dict[int, list[int]] = {}  # Of each value made since a loop last began or ended.
        # For the kernel and each rewritten function under way: the tensor parameters that it assigns to.
        self.calls: list[list[tuple[CellType, Any]] | None] = []
        self.call: str | None = None  # The public operation under way.
        self.call_site: int | None = None
        self._root = root
        self._sites: dict[Hashable, int] = {}

    def __enter__(self) -> "Recording":
        global _current
        if _current is not None:
            raise rejected(WRONG_CALL, "function nested is not allowed: another kernel is being captured")
        _current, self._began = self, time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        global _current, last_seconds
        _current = self._root = None
        last_seconds = time.monotonic() - self._began

    def add(
        self, operation: str, operands: list[int], attributes: dict[str, Any], site: int | None = None
    ) -> tuple[list[int], list[int]]:
        """Appends a node to the present block, and gives its results and blocks."""
        return self.add_at(self.block, self.block.id, operation, operands, attributes, site)

    def add_at(
        self,
        block: Block,
        place: int,
        operation: str,
        operands: list[int],
        attributes: dict[str, Any],
        site: int | None = None,
    ) -> tuple[list[int], list[int]]:
        """`place` is `block`'s own end, or a place reserved in it."""
        where = self.site(operation) if site is None else site
        try:
            return block.paths.once(operation, lambda: self.builder.add(place, operation, operands, attributes, where))
        except _core.InputError as error:
            raise rejected(0xFC0000, f"{self.call or operation}: {error}") from None

    def reserve(self) -> int:
        return self.block.paths.once("a loop or a branch", lambda: self.builder.reserve(self.block.id))

    def site(self, operation: str, line: int | None = None) -> int:
        """The user's lines that are being run. `line` stands in for the innermost."""
        if self.call_site is not None:
            return self.call_site
        stack = self._stack()
        call = self.call or _SPELLINGS.get(operation, operation)
        key = (call, line, *[(frame.f_code.co_filename, frame.f_lineno) for frame in stack])
        site = self._sites.get(key)
        if site is None:
            lines = [frames.location(frame.f_code.co_filename, frame.f_lineno) for frame in stack]
            if line and lines:
                lines[0] = (lines[0][0], line)
            site = self._sites[key] = self.builder.site(list(dict.fromkeys(lines)), call)
        if self.call:
            self.call_site = site
        return site

    def _stack(self) -> list[FrameType]:
        found = []
        frame: FrameType | None = sys._getframe(2)
        while frame:
            if is_kernel_code(frame.f_code, frame.f_globals):
                found.append(frame)
            frame = None if frame is self._root else frame.f_back
        return found


_current: Recording | None = None
last_seconds = 0.0  # How long the last capture took.


def is_kernel_code(code: CodeType, namespace: dict[str, Any]) -> bool:
    """The user's code, and that of an installed package which imports pypto: a library of kernels may be one."""
    return frames.is_users(code.co_filename) or ("pypto" in namespace and not frames.is_ours(code.co_filename))


def active() -> Recording | None:
    return _current


def current() -> Recording:
    if _current is None:
        raise rejected(WRONG_CALL, "this needs a kernel: use it under `pypto.frontend.jit` or `pypto.function`")
    return _current
