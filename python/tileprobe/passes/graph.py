"""A graph as Python objects, for a pass to read and to edit. docs/ir.md says what they mean."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tileprobe import _core
from tileprobe.passes.expr import Arithmetic, Expr, constant


@dataclasses.dataclass(eq=False)
class Value(Arithmetic):
    """A tensor, or a scalar if it has no dtype."""

    dtype: str | None = None
    shape: list[int] = dataclasses.field(default_factory=list)  # -1 where it is known only at run time.
    space: str = "global"
    address: int | None = None
    name: str = ""
    producer: "Node | None" = dataclasses.field(default=None, repr=False)  # None for a parameter.


class Site(NamedTuple):
    call: str
    lines: tuple[tuple[str, int], ...]  # Innermost first.


@dataclasses.dataclass(eq=False)
class Node:
    """An attribute is an int, a scalar `Value` or an `Expr`, a list of these, a float, or a str."""

    operation: str
    operands: list[Value]
    attributes: dict[str, Any]
    results: list[Value] = dataclasses.field(default_factory=list)
    blocks: list["Block"] = dataclasses.field(default_factory=list, repr=False)
    site: Site | None = dataclasses.field(default=None, repr=False)
    block: "Block | None" = dataclasses.field(default=None, repr=False)  # The one that it lies in.

    @property
    def result(self) -> Value:
        """The only one."""
        if len(self.results) != 1:
            raise ValueError(f"`{self.operation}` has {len(self.results)} results")
        return self.results[0]

    @property
    def file(self) -> str | None:
        return self.site.lines[0][0] if self.site and self.site.lines else None

    @property
    def line(self) -> int | None:
        return self.site.lines[0][1] if self.site and self.site.lines else None

    def insert_before(self, operation: str, *operands: Value, **attributes: Any) -> "Node":
        """A new node with this one's line. Its results have the types that the operation gives, and no place."""
        return self._beside(_made(operation, operands, attributes, self.site), 0)

    def insert_after(self, operation: str, *operands: Value, **attributes: Any) -> "Node":
        return self._beside(_made(operation, operands, attributes, self.site), 1)

    def move_before(self, other: "Node") -> None:
        self.remove()
        other._beside(self, 0)

    def move_after(self, other: "Node") -> None:
        self.remove()
        other._beside(self, 1)

    def remove(self) -> None:
        self._home().remove(self)
        self.block = None

    def _home(self) -> "Block":
        if self.block is None:
            raise ValueError(f"this `{self.operation}` has been removed")
        return self.block

    def _beside(self, node: "Node", step: int) -> "Node":
        node.block = self._home()
        node.block.insert(node.block.index(self) + step, node)
        return node


class Block(list[Node]):
    """Nodes in the order in which they run."""

    def nodes(self, *operations: str) -> list[Node]:
        """Those with these operations, or all, in the order of the text and with the nodes of inner blocks."""
        return [node for node in self._walk() if not operations or node.operation in operations]

    def add(self, operation: str, *operands: Value, **attributes: Any) -> Node:
        """A new node at the end."""
        node = _made(operation, operands, attributes, None)
        node.block = self
        self.append(node)
        return node

    def _walk(self) -> Iterator[Node]:
        for node in self:
            yield node
            for inner in node.blocks:
                yield from inner._walk()


class Graph:
    name: str
    site: Site | None
    parameters: list[Value]
    body: Block
    values: list[Value]  # As they were read, which keeps their numbers. New ones need not be added.

    def __init__(self, core: "_core.ir.Graph") -> None:
        from tileprobe.passes import forms

        forms.read(core, self)

    @classmethod
    def from_text(cls, text: str) -> "Graph":
        return cls(_core.ir.Graph.from_text(text))

    def text(self) -> str:
        return self.finish().text()

    def finish(self) -> "_core.ir.Graph":
        """The core's graph. Raises InputError unless it is well formed."""
        from tileprobe.passes import forms

        return forms.written(self)

    def nodes(self, *operations: str) -> list[Node]:
        return self.body.nodes(*operations)

    def users(self, value: Value) -> list[Node]:
        """The nodes that have a tensor among their operands."""
        return [node for node in self.nodes() if value in node.operands]

    def replace_uses(self, old: Value, new: Value) -> None:
        """Among the operands of every node but the one that gives `new`."""
        for node in self.users(old):
            if node is not new.producer:
                node.operands = [new if operand is old else operand for operand in node.operands]


def _made(operation: str, operands: Sequence[Value], attributes: dict[str, Any], site: Site | None) -> Node:
    """The core states each shape rule, so the node is tried there in a graph of its own."""
    builder = _core.ir.Builder(operation)

    def stand_in(value: Value) -> int:
        if not isinstance(value, Value):
            raise TypeError(f"an operand is a Value, such as `node.result`, and not a {type(value).__name__}")
        if value.dtype is None:
            return builder.add(0, "scalar", [], {"value": 0}, 0)[0][0]
        return builder.parameter(value.dtype, list(value.shape), "")

    def given(item: Any) -> Any:
        if isinstance(item, float | str):
            return item
        if isinstance(item, list | tuple):
            return [given(each) for each in item]
        if isinstance(item, Expr):
            return _core.ir.Expr.make(item.kind, given(item.left), given(item.right))
        return _core.ir.Expr.symbol(stand_in(item)) if isinstance(item, Value) else constant(item)

    numbers = [stand_in(operand) for operand in operands]
    results, blocks = builder.add(0, operation, numbers, {key: given(item) for key, item in attributes.items()}, 0)
    node = Node(operation, list(operands), attributes, blocks=[Block() for _ in blocks], site=site)
    node.results = [
        Value(producer=node) if builder.is_scalar(each) else Value(*builder.type(each), producer=node)
        for each in results
    ]
    return node
