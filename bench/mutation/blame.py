"""Which lines would lead an engineer straight to the repair of a fault. docs/accuracy.md states the rules."""

import re
from collections.abc import Callable
from itertools import takewhile

from source import Kernel, Line, names, positional, split_arguments

Blame = Callable[[Kernel, Line, str], set[Line]]  # The text is the edited line.


def nowhere(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    return set()


def statement(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """The edited line. A scalar shows only where it is used, so also those statements, up to the first tensor op."""
    kept = {part for call in re.finditer(r"\(", edited) for part in split_arguments(edited[call.end() :])}
    start = {line} | kernel.inside(line, lambda argument: argument not in kept)
    return kernel.downstream(start, _is_scalar)


def readers(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """Also the statements that read the result: it is they that meet the missing elements, or the lost digits."""
    found = statement(kernel, line, edited)
    results = {line} if line.role == "tensor" else {other for other in found if "DataCopy" in other.text}
    return found | {user for other in results for user in kernel.users(other)}


def extent(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """A wrong extent shows where the tile is reduced or stored, and a wrong share of the work at the launch too."""
    found = kernel.downstream({line}, lambda other: _is_scalar(other) and not _is_loop(other))
    if loops := [other for other in found if _is_loop(other)]:
        found |= {accumulation for loop in loops for accumulation in _accumulations(kernel, loop)}
        found |= {
            other for other in kernel.lines if re.search(r"(DataCopy\w*|Fixpipe)\(\w+Gm|(assemble|store)\(", other.text)
        }
    else:
        found |= readers(kernel, line, edited)
    if kernel.language != "ascendc":
        sink = re.compile(r"\.(sum|amax|amin|argmax|topk|softmax|assemble|store|(row|col)_(sum|max))\(")
        found |= {o for o in kernel.downstream(found, lambda o: not sink.search(o.text)) if sink.search(o.text)}
    if "GetBlockNum" in line.text:
        found |= {other for other in kernel.lines if other.role == "launch"}
    return found


def gap(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """The statements before and after the missing step, in the dataflow."""
    survivors = (line.reads & names(edited)) if edited else line.writes
    found = {line} | kernel.producers(line, survivors)
    return found | kernel.downstream(kernel.users(line), _is_scalar)


def guarded(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """The gap, and the way from it to the operation that the missing step protected."""
    risky = re.compile(r" / |\b(Div|Exp|Ln|Rsqrt|Reciprocal|div|exp|log|rsqrt|reciprocal|recip|row_expand_div)\(")
    way = kernel.downstream({line}, lambda other: not risky.search(edited if other is line else other.text))
    return gap(kernel, line, edited) | way


def unset(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """Where the buffer is declared, and the first statements to read it."""
    declared = {o for o in kernel.before(line) for name in line.writes if re.search(rf"Tensor<\w+> {name} =", o.text)}
    return {line} | declared | kernel.downstream(kernel.users(line), _is_scalar)


def unordered(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """Either access of a race: the copies of this function, and the ops that touch their buffers."""
    statements = [other for other in kernel.within(line) if other.role in ("tensor", "real")]
    copied = {name for o in statements if "DataCopy" in o.text for name in re.findall(r"(?:\(|, )(\w+)", o.text)[:2]}
    return _touching(kernel, copied & {name for other in statements for name in other.writes})


def queue(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """The other calls on this queue, and the statements that touch its tensor."""
    name = re.search(r"(\w+)\.(?:EnQue|DeQue|FreeTensor)", line.text)[1]
    calls = {other for other in kernel.lines if f" {name}." in other.text}
    tensors = {found for call in calls for found in re.findall(r"(\w+) = ", call.text)}
    return calls | _touching(kernel, tensors)


def argument(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """The launch, and the kernel's first use of each argument in question."""
    if line.role == "launch":
        passed, now = positional(line.text), positional(edited)
        changed = {old for old, new in zip(passed, now, strict=True) if old != new}
    else:
        changed = line.writes or names(line.text.partition(".")[0])
    found = {line}
    for launch in (other for other in kernel.lines if other.role == "launch"):
        entry = re.search(r"(\w+)[\[(]", launch.text)[1]
        pairs = zip(kernel.parameters[entry], positional(launch.text), strict=True)
        taken = {name for parameter, given in pairs if given in changed for name in (parameter, f"{parameter}Gm")}
        found |= {launch} if taken else set()
        for name in taken:
            uses = sorted(_touching(kernel, {name}), key=lambda other: other.number)
            found |= kernel.downstream(set(uses[:1]), lambda other: other.role == "real")
    return found


def _touching(kernel: Kernel, wanted: set[str]) -> set[Line]:
    return {
        line for line in kernel.lines if line.part == "kernel" and line.role and wanted & (line.reads | line.writes)
    }


def _accumulations(kernel: Kernel, loop: Line) -> set[Line]:
    """The statements of a loop that add to what was set up before it."""
    outside = {name for line in kernel.before(loop) for name in line.writes}
    body = takewhile(lambda line: len(line.indent) > len(loop.indent) or not line.text, kernel.after(loop))
    return {line for line in body if line.writes & line.reads & outside}


def _is_scalar(line: Line) -> bool:
    return line.role != "tensor"


def _is_loop(line: Line) -> bool:
    return line.text.lstrip().startswith("for ")
