"""What is known at one point of a translation."""

import ast
import contextlib
import dataclasses
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

from tileprobe.base import frames
from tileprobe.pl.building import Building
from tileprobe.pl.capacity import Ledger
from tileprobe.pl.enums import MemorySpace
from tileprobe.pl.functions import Function
from tileprobe.pl.values import Int, Shaped, Tensor

if TYPE_CHECKING:
    from tileprobe.pl.translate.placement import Placement

_WRITES = {"assemble", "copy_out", "set_element", "index_put"}
_INDEXED = {"gather", "index_select", "scatter", "index_put"}
_NO_ACCESS = {"alias", "save", "size", "valid_size", "set_scalar", "occupy", "inspect"}


class StartOver(BaseException):
    """Ends an attempt that has added to its lessons."""


@dataclasses.dataclass(eq=False)
class Frame:
    """One call. A variable whose name starts with `$` is the translator's own."""

    function: Function
    variables: dict[str, Any] = dataclasses.field(default_factory=dict)
    extents: dict[str, Int] = dataclasses.field(default_factory=dict)  # Of each `pl.dynamic`.
    carried: list[str] | None = None  # The names of the innermost loop's `init_values`; None outside a loop.
    loop_yield: ast.stmt | None = None  # The statement that ends an iteration of it.


@dataclasses.dataclass
class Task:
    prologue: int  # A place at its start.
    channels: dict[Hashable, int] = dataclasses.field(default_factory=dict)
    counters: dict[Hashable, int] = dataclasses.field(default_factory=dict)
    slots: dict[Hashable, int] = dataclasses.field(default_factory=dict)  # Of each pipe between cores.


@dataclasses.dataclass(frozen=True)
class Core:
    """Whom the device code is being translated for."""

    block: Int = 0
    blocks: Int = 1
    role: str = ""  # "aic" or "aiv" where a group runs a function for each.
    lane: int | None = None  # Where both vector lanes run the code, each with its own copy.
    lanes: int = 0  # The vector lanes of the group; 0 outside one.
    split: int = 0  # The mode of the `pl.split_aiv` around it.


class Translation(Building):
    def __init__(self, name: str, is_950: bool, lessons: set[Hashable]) -> None:
        super().__init__(name, is_950)
        self.lessons = lessons  # The variables of loops that stand for other memory from one iteration to the next.
        self.frames: list[Frame] = []
        self.task: Task | None = None
        self.core = Core()
        self.ledger: Ledger | None = None
        self.checks_capacity = True
        self.has_absolute_addresses = True
        self.placement: Placement | None = None
        self.allocated: dict[MemorySpace, int] = {}
        self.is_manual = False
        self.dump_marks: list[Shaped] = []
        self.lists_arguments = False  # Of each task, for the args dump.
        self.marks_results = False
        self.parameters: set[int] = set()
        self.registers: set[int] = set()  # The values that loops and branches move into.
        self.written: set[int] = set()
        self.stand_ins: dict[int, frames.Location | None] = {}  # Copies that stand for a parameter's memory.
        self.computed: dict[int, frames.Location | None] = {}  # The tensors of the entry's own device scopes.
        # For the memory of a tensor, and whether it is written: a hint for each node that touches it so.
        self.hints: dict[tuple[int, bool], tuple[str, str]] = {}
        self._owners: dict[int, int] = {}

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def move_to(self, node: ast.stmt | ast.expr) -> None:
        self.lines[-1] = (self.lines[-1][0], node.lineno)

    def owner(self, tensor: Shaped) -> int:
        """The value whose memory it is."""
        while isinstance(tensor, Tensor) and tensor.parent is not None:
            tensor = tensor.parent
        return self._owners.get(tensor.value, tensor.value)

    def add(self, operation: str, operands: list[int], attributes: dict[str, Any]) -> tuple[list[int], list[int]]:
        owners = [self._owners.get(operand, operand) for operand in operands]
        writes = operation in _WRITES
        if writes:
            self.written.add(owners[0])
        if self.hints and self.on_device and operation not in _NO_ACCESS:
            hints = [self.hints.get((owner, writes and place == 0)) for place, owner in enumerate(owners)]
            if len(operands) > 1 and operation not in _INDEXED:  # A hint is about all that its node touches.
                for place in range(writes or operation == "move", len(operands)):
                    if hints[place]:
                        operands = [
                            *operands[:place],
                            self.add("bind", [operands[place]], {})[0][0],
                            *operands[place + 1 :],
                        ]
                        hints[place] = None
            attributes = attributes | dict(filter(None, hints))
        results, blocks = super().add(operation, operands, attributes)
        if operation == "alias":
            self._owners[results[0]] = owners[0]
        return results, blocks

    def reserve(self) -> int:
        return self.builder.reserve(self.block)

    @contextlib.contextmanager
    def changed(self, **fields: Any) -> Iterator[None]:
        """After an error they stay as they are, to say where it was."""
        before = {name: getattr(self, name) for name in fields}
        vars(self).update(fields)
        yield
        vars(self).update(before)
