"""Reads and sets the local variables of a running function, through a lambda that mentions them."""

from collections.abc import Callable
from types import CellType
from typing import Any

from tileprobe.pypto.capture.recording import Block

Mention = Callable[[], object]

UNBOUND: Any = object()


def cells_of(mention: Mention) -> dict[str, CellType]:
    return dict(zip(mention.__code__.co_freevars, mention.__closure__ or (), strict=True))


def get(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def put(cell: CellType, value: object) -> None:
    if value is UNBOUND:
        del cell.cell_contents
    else:
        cell.cell_contents = value


def get_all(cells: dict[str, CellType]) -> dict[str, Any]:
    return {name: get(cell) for name, cell in cells.items()}


def put_all(cells: dict[str, CellType], contents: dict[str, Any]) -> None:
    for name, value in contents.items():
        put(cells[name], value)


def undo(block: Block) -> None:
    """Takes back what called functions did to their callers' variables in a block that ends."""
    while block.undo:
        cell, old, new = block.undo.pop()
        if get(cell) is new:
            put(cell, old)
