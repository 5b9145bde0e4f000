"""Turns the faults that the rules offer into mutants, in an order that a seed fixes."""

import itertools
import random
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from faults import Fault
from rules import RULES
from source import HOST, TEST, Kernel

HAZARDS = ("sync", "queue", "tiling-capacity")  # The simulator goes on as if these were repaired.
_DOUBLED = ("operator", "constant", "operand", "order", "omitted-step", "offset", "length", "narrow-type", "round-mode")
_DOUBLES_PER_KERNEL = 12


@dataclass(frozen=True)
class Answer:
    causes: list[str]
    lines: list[tuple[str, int]]  # Empty if any place will do.


@dataclass(frozen=True)
class Mutant:
    name: str
    kind: str
    files: dict[str, str]
    verdict: str
    answers: list[Answer] = field(default_factory=list)  # One for each fault.
    halves: list["Mutant"] = field(default_factory=list)  # Each fault of a double, alone.

    @property
    def target(self) -> str:
        return TEST if TEST in self.files else HOST

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files.items():
            (folder / name).write_text(text)


def original(kernel: Kernel) -> Mutant:
    return Mutant(f"{kernel.name}.correct", "correct", kernel.files, "pass")


def mutants(kernel: Kernel, seed: int) -> list[Mutant]:
    """All of them, shuffled. Many do not compile, or pass their test."""
    faults = _faults(kernel)
    chance = random.Random(f"{seed} {kernel.name}")
    chance.shuffle(faults)
    doubles = itertools.islice(_independent_pairs(faults), _DOUBLES_PER_KERNEL)
    return [_plant(kernel, [fault]) for fault in faults] + [_plant(kernel, pair) for pair in doubles]


def _faults(kernel: Kernel) -> list[Fault]:
    distinct: dict[object, Fault] = {}
    for rule, line in itertools.product(RULES, kernel.lines):
        for fault in rule(kernel, line):
            if changes := frozenset((edited, text) for edited, text in fault.edits.items() if text != edited.text):
                distinct.setdefault(changes, fault)
    return list(distinct.values())


def _independent_pairs(faults: list[Fault]) -> Iterator[list[Fault]]:
    """Of different kinds, with no line in common."""
    pool = [fault for fault in faults if fault.kind in _DOUBLED]
    for one, other in zip(pool[::-2], pool[-2::-2], strict=False):
        if one.kind != other.kind and not (one.lines | set(one.edits)) & (other.lines | set(other.edits)):
            yield [one, other]


def _plant(kernel: Kernel, faults: list[Fault]) -> Mutant:
    edits = {line: text for fault in faults for line, text in fault.edits.items()}
    texts: dict[str, list[str]] = {name: [] for name in kernel.files}
    places = {}
    for line in kernel.lines:
        text = texts[line.file]
        new = edits[line].splitlines() if line in edits else [line.text]
        places[line] = [(line.file, len(text) + 1 + i) for i in range(len(new))]
        text += new
    files = {name: "\n".join(text) + "\n" for name, text in texts.items()}
    kind = faults[0].kind if len(faults) == 1 else "double"
    return Mutant(
        name=f"{kernel.name}.{kind}.{zlib.crc32(''.join(files.values()).encode()) % 16**5:05x}",
        kind=kind,
        files=files,
        verdict="acceptable" if kind == "tolerance" else "bug",
        answers=[
            Answer([*dict.fromkeys(fault.causes.split())], sorted(p for line in fault.lines for p in places[line]))
            for fault in faults
        ],
        halves=[_plant(kernel, [fault]) for fault in faults] if kind == "double" else [],
    )
