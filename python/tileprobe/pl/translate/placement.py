"""Where a dump says that its tiles lie. A statement is preceded by an `inspect` of each tile that it reads, and
followed by an `occupy` of what it writes. Values stay in their registers, and `bisect` holds the memory against them.

Once a dump has addresses, each name in it is assigned once, and each statement makes one call.
"""

import ast
import dataclasses
import itertools
from collections.abc import Callable
from typing import Any

from tileprobe.pl import emit, scalars
from tileprobe.pl.enums import MemorySpace
from tileprobe.pl.translate import calls, expressions, typed
from tileprobe.pl.translate.state import Translation
from tileprobe.pl.values import Declared, Int, Tile

_PARTS = {"slice", "transpose_view"}  # Views whose rows do not follow each other in memory.
_VIEWS = _PARTS | {"reshape", "set_validshape", "reinterpret_view", "tget_scale_addr"}
_IN_PLACE = {"assemble", "gather_row", "fillpad_inplace", "write", "scatter", "scatter_mask", "scatter_update"}
_FREES = {"tfree_to_aic", "tfree_to_aiv"}


@dataclasses.dataclass(frozen=True)
class _Home:
    """Of a tile. A view has that of its `root`, and stands for all of it."""

    root: str
    space: MemorySpace
    address: Int
    slot: int = 0  # A popped tile lies in its pipe, apart from all others.
    is_part: bool = False
    is_blank: bool = False  # It was created, and nothing has written it.


class Placement:
    """Of one translation."""

    def __init__(self, yields_copy: bool) -> None:
        self.yields_copy = yields_copy  # The compiler has yet to add the moves into a loop's or a branch's buffer.
        self._cores: dict[object, _Core] = {}
        self._numbers = itertools.count(1)

    def of(self, t: Translation) -> "_Core":
        block = t.core.block if isinstance(t.core.block, int) else None
        key = (t.frame, block, t.core.role, t.core.lane)
        if key not in self._cores:
            self._cores[key] = _Core(t, self.yields_copy, self._numbers.__next__)
        return self._cores[key]


class _Core:
    """The tiles of one call of a device function, on one core."""

    def __init__(self, t: Translation, yields_copy: bool, next_number: Callable[[], int]) -> None:
        self._t, self._yields_copy, self._next_number = t, yields_copy, next_number
        self._number = next_number()
        self._homes: dict[str, _Home | None] = {}

    def before(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.For):
            for name, start in _carries(statement):
                self._homes[name] = self._as_root(self._home(start), name)
        elif (call := _call_of(statement)) and calls.spelt(call) not in _VIEWS | _FREES:
            homes = {home.root: home for home in self._operands(call) if not home.is_blank}
            for home in homes.values():
                self._add("inspect", home, self._tile(home.root))

    def after(self, statement: ast.stmt, annotation: Declared | None) -> None:
        call, targets = _call_of(statement), _targets(statement)
        declared = self._declared(annotation, targets[0]) if annotation else None
        word = calls.spelt(call)
        if call is None:
            if len(targets) == 1:
                self._name_again(statement, targets[0], declared)
        elif word == "yield_":
            self._yield(statement, call, targets, declared)
        elif word == "reserve_buffer":
            self._reserve(call)
        elif word in _FREES:
            for home in self._operands(call):
                self._spoil(home, "freed")
        else:
            self._operate(call, targets[0] if len(targets) == 1 else "", declared)

    def _name_again(self, statement: ast.stmt, target: str, declared: _Home | None) -> None:
        value = getattr(statement, "value", None)
        if isinstance(value, ast.Name):
            self._homes[target] = self._home(value)
        else:  # One of the results of a call.
            self._settle(target, declared)

    def _operate(self, call: ast.Call, target: str, declared: _Home | None) -> None:
        word = calls.spelt(call)
        first = self._home(call.args[0]) if call.args else None
        if word in _VIEWS:
            self._homes[target] = first and self._view(first, declared, word in _PARTS)
            return
        is_in_place = word in _IN_PLACE or word.endswith("_acc")
        for home in self._operands(call):
            if home.is_blank and not (is_in_place and home is first):
                self._spoil(home, "scratch")
        if word.startswith("tpop") and isinstance(tile := self._tile(target), Tile):
            self._settle(target, _Home(target, tile.space, 0, slot=self._next_number()))
        elif word in ("create", "create_tile"):
            self._homes[target] = declared and dataclasses.replace(declared, is_blank=True)
        elif is_in_place and first and (first.is_part or not declared):
            self._settle(first.root, dataclasses.replace(first, is_part=False, is_blank=False))
            self._homes[target] = dataclasses.replace(first, is_blank=False)
        else:
            self._settle(target, declared)

    def _view(self, source: _Home, declared: _Home | None, is_part: bool) -> _Home:
        """A view writes nothing, so one at another address than its source shows what lies there."""
        if is_part or source.is_part:
            return dataclasses.replace(source, is_part=True)
        return dataclasses.replace(source, address=declared.address) if declared and not source.slot else source

    def _yield(self, statement: ast.stmt, call: ast.Call, targets: list[str], declared: _Home | None) -> None:
        frame = self._t.frame
        if statement is not frame.loop_yield:
            for target, source in zip(targets, call.args, strict=False):
                self._merge(target, self._home(source), declared)
            return
        for name, target in itertools.zip_longest(frame.carried or (), targets, fillvalue=""):
            home = self._homes.get(name)
            if home and self._yields_copy:
                self._add("occupy", home, self._tile(name))
            self._homes[target] = self._as_root(home, target)

    def _merge(self, target: str, source: _Home | None, declared: _Home | None) -> None:
        """One arm of a branch gives a result. Only a single result is printed with its address."""
        if declared and source and not source.is_part and not source.slot:
            self._homes[target] = declared
            if self._yields_copy:
                self._add("occupy", declared, self._tile(target))
            return
        home, other = self._as_root(source, target), self._homes.get(target, source)
        self._homes[target] = home if home and other and scalars.same(home.address, other.address) else None

    def _reserve(self, call: ast.Call) -> None:
        t = self._t
        base, size = (calls.keyword(t, call, key, -1) for key in ("base", "size"))
        if t.has_absolute_addresses and base >= 0:
            home = _Home("", MemorySpace.Mat if t.core.role == "aic" else MemorySpace.Vec, base)
            self._add("occupy", home, None, bytes=size, use="pipe")

    def _settle(self, name: str, home: _Home | None) -> None:
        self._homes[name] = home
        if home:
            self._add("occupy", home, self._tile(name))

    def _spoil(self, home: _Home, use: str) -> None:
        tile = self._tile(home.root)
        if not home.is_part and isinstance(tile, Tile) and (count := typed.count(tile.shape)):
            self._add("occupy", home, None, bytes=count * tile.dtype.bits // 8, use=use, tile=home.root)

    def _add(self, operation: str, home: _Home, x: Any, **attributes: object) -> None:
        if isinstance(x, Tile) or "bytes" in attributes:
            place = {"core": home.slot or self._number, "space": home.space, "address": home.address}
            emit.add(operation, [x.value] if x else [], place | {"tile": home.root} | attributes)

    def _as_root(self, home: _Home | None, name: str) -> _Home | None:
        """For another name whose value lies in the same place."""
        return _Home(name, home.space, home.address) if home and not home.is_part and not home.slot else None

    def _declared(self, annotation: Declared, name: str) -> _Home | None:
        address = typed.address_of(self._t, annotation)
        return None if address is None else _Home(name, annotation.space or MemorySpace.Vec, address)

    def _operands(self, call: ast.Call) -> list[_Home]:
        nodes = [*call.args, *(each.value for each in call.keywords)]
        return [home for node in nodes if (home := self._home(node))]

    def _home(self, node: ast.expr) -> _Home | None:
        return self._homes.get(node.id) if isinstance(node, ast.Name) else None

    def _tile(self, name: str) -> Any:
        return expressions.variable(self._t, name)


def _call_of(statement: ast.stmt) -> ast.Call | None:
    value = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr) else None
    return value if isinstance(value, ast.Call) else None


def _targets(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.AnnAssign | ast.Assign):
        return _names(statement.target if isinstance(statement, ast.AnnAssign) else statement.targets[0])
    return []


def _names(target: ast.expr) -> list[str]:
    return [getattr(each, "id", "") for each in (target.elts if isinstance(target, ast.Tuple) else [target])]


def _carries(loop: ast.For) -> list[tuple[str, ast.expr]]:
    """Each name, with its first value."""
    given = (each.value for each in getattr(loop.iter, "keywords", ()) if each.arg == "init_values")
    starts = getattr(next(given, None), "elts", [])
    if not starts or not isinstance(loop.target, ast.Tuple):
        return []
    names = loop.target if calls.spelt(loop.iter) == "while_" else loop.target.elts[-1]
    return list(zip(_names(names), starts, strict=False))
