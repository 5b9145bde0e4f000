"""Faults in the host's tiling: the function `tiling` of a test, or `Tiling` of a native program."""

import re
from collections.abc import Iterator

from faults import Fault, Rule, substitute
from source import Kernel, Line

_EXTENT = "wrong-length wrong-offset out-of-bounds misaligned core-overlap unwritten-output argument-mismatch"
_DIVIDED = r"(//?)"


def tiling(line: Line, column: int) -> bool:
    return line.part == "tiling"


def edited(kernel: Kernel, line: Line, text: str) -> set[Line]:
    return {line}


def budget(kernel: Kernel, line: Line, text: str) -> set[Line]:
    """Any step from the budget to the tile's size could make room."""
    return {other for other in kernel.downstream({line}, lambda other: True) if other.part == "tiling"}


def other_variable(kernel: Kernel, line: Line) -> Iterator[Fault]:
    """A field gets another of the function's numbers."""
    if line.part == "tiling" and (field := re.fullmatch(r"(\s*plan(?:\.|->)\w+ = )\w+;", line.text)):
        for name in sorted({name for other in kernel.before(line) for name in other.writes}):
            yield Fault("tiling-field", {line: f"{field[1]}{name};"}, _EXTENT, {line})


# fmt: off
RULES: list[Rule] = [
    substitute("tiling-share", _EXTENT, edited, tiling,
               (rf"\((\w+) \+ \w+ - 1\) {_DIVIDED}", r"\1 \2"), (r"\((\w+) [-+] 1\) \*", r"\1 *"),
               (r"(?<=\w) % ", " // "), (r"= (\w+) - \(\w+ - 1\) \* (\w+)", r"= \2"),
               (rf"= \w+ {_DIVIDED} [a-z]\w*\b(?!\()", r"\g<0> - 1", r"\g<0> + 1"),
               (r"= (\w+) - (\w+);", r"= \1 + \2;")),
    substitute("tiling-unit", _EXTENT, edited, tiling,
               (r" \* sizeof\(\w+\)(?= /)", ""), (r" (/ 32|\* 8)(?=;?$)", ""), (r" / 32", " / 16", " / 64"),
               (r"(?<=pitch = )\w+(?=;)", r"\g<0> * sizeof(float)")),
    substitute("tiling-capacity", "buffer-capacity", budget, tiling,
               (rf"(?<=1024 ){_DIVIDED} \d+", r"\1 2", r"\1 3"), (r"(?<=Bytes) / sizeof\(\w+\)|(?<=_bytes) // 4", ""),
               (r"(?<=Bytes = cols) \* sizeof\(\w+\)", "")),
    substitute("tiling-field", _EXTENT, edited, tiling,
               (r"(?<=, )([a-z]\w*), ([a-z]\w*)(?=[,\])])", r"\2, \1"), (r"\"IIII\"", '"IQII"'),
               (r"(?<=TILING_KEY\()2", "1", "0")),
    other_variable,
]
# fmt: on
