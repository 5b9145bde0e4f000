"""Products whose axes are given by labels, as batches of matrix products."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from tileprobe.runner.taping.steps import Term, UnrecordableError, total


class Labelled(NamedTuple):
    term: Term
    labels: list[Hashable]

    @property
    def extents(self) -> dict[Hashable, int]:
        return dict(zip(self.labels, self.term.shape, strict=True))

    def without_repeats(self) -> "Labelled":
        """A label that is repeated takes a diagonal. An axis of extent 1 may be broadcast, and is dropped."""
        shape = self.term.shape
        strides: dict[Hashable, int] = {}
        for axis, label in enumerate(self.labels):
            if shape[axis] > 1:
                strides[label] = strides.get(label, 0) + math.prod(shape[axis + 1 :])
        return Labelled(self.term.strided([self.extents[label] for label in strides], [*strides.values()]), [*strides])

    def grouped(self, *groups: Sequence[Hashable]) -> Term:
        """One axis for each group of labels. Those in none are summed over."""
        wanted = [label for group in groups for label in group]
        others = [axis for axis, label in enumerate(self.labels) if label not in wanted]
        summed = total(self.term, others) if others else self.term
        ordered = summed.permuted([*map(self.labels.index, wanted), *others])
        return ordered.reshaped([math.prod(self.extents[label] for label in group) for group in groups])


def contracted(operands: Sequence[Labelled], output: Sequence[Hashable]) -> Term:
    left, *rest = (operand.without_repeats() for operand in operands)
    while rest:
        right = rest.pop(0)
        needed = {*output, *(label for operand in rest for label in operand.labels)}
        shared = [label for label in left.labels if label in right.labels]
        batch, inner = ([label for label in shared if (label in needed) == stays] for stays in (True, False))
        rows, columns = ([own for own in side.labels if own in needed and own not in shared] for side in (left, right))
        a, b = left.grouped(batch, rows, inner), right.grouped(batch, inner, columns)
        extents, labels = left.extents | right.extents, batch + rows + columns
        left = Labelled((a @ b if inner else a * b).reshaped([extents[label] for label in labels]), labels)
    return left.grouped(*([label] for label in output if label in left.labels))


def einsum(subscripts: Any, *terms: Term) -> Term:
    if not isinstance(subscripts, str):
        raise UnrecordableError
    inputs, arrow, output = subscripts.replace(" ", "").replace("...", ".").partition("->")
    if not arrow:
        output = "." + "".join(sorted(label for label in inputs if label.isalpha() and inputs.count(label) == 1))
    spelled = list(zip(inputs.split(","), terms, strict=True))
    spare = [len(term.shape) - len(text.replace(".", "")) for text, term in spelled]

    def labels(text: str, dots: int) -> list[Hashable]:
        return [label for letter in text for label in (range(-dots, 0) if letter == "." else letter)]

    operands = [Labelled(term, labels(text, dots)) for (text, term), dots in zip(spelled, spare, strict=True)]
    return contracted(operands, labels(output, max(spare)))


def tensordot(a: Term, b: Term, axes: Any = 2) -> Term:
    own, other = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    own, other = (side if isinstance(side, Sequence) else [side] for side in (own, other))
    left: list[Hashable] = [*range(len(a.shape))]
    right: list[Hashable] = [*range(len(left), len(left) + len(b.shape))]
    for one, partner in zip(own, other, strict=True):
        right[partner] = left[one]
    output = [label for label in left + right if (label in left) != (label in right)]
    return contracted([Labelled(a, left), Labelled(b, right)], output)
