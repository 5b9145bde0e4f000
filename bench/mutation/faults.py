"""What a fault is, where one may go, and the rules that need more than a pattern. rules.py lists them all."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import blame
from source import KERNEL, TEST, Kernel, Line, names, positional, split_arguments

# The causes that count as right for a wrong place, and for too little or too much.
OFFSET = "wrong-offset out-of-bounds misaligned core-overlap unwritten-output"
SHORT = "wrong-length unwritten-output uninitialized misaligned"
LONG = "wrong-length out-of-bounds padding uninitialized core-overlap"

_ARITHMETIC = "Add|Sub|Mul|Div|Adds|Muls|Exp|Ln|Sqrt|Axpy"
_TORCH_RECASTS = (".half()", ".bfloat16()", ".double()", ".t().contiguous().t()")
_NUMPY_RECASTS = (".astype(np.float16)", ".astype(np.float64)", '.copy("F")')
_COMMUTING = (r"\b(Muls?|Div)\(|= \w+ [*/] ", r"\b(Adds?|Sub|Axpy)\(|= \w+ [-+] ")

Edits = dict[Line, str]  # The new text of each line: none, one line or several.
Where = Callable[[Line, int], object]


@dataclass(frozen=True)
class Fault:
    kind: str
    edits: Edits
    causes: str  # Separated by spaces; the most fitting comes first.
    lines: set[Line]


Rule = Callable[[Kernel, Line], Iterable[Fault]]


def substitute(kind: str, causes: str, lines: blame.Blame, where: Where, *changes: tuple[str, ...]) -> Rule:
    """Each change is a pattern followed by its replacements. `where` chooses among the lines and their columns."""

    def rule(kernel: Kernel, line: Line) -> Iterator[Fault]:
        for pattern, *replacements in changes:
            for match in re.finditer(pattern, line.text):
                for replacement in replacements if where(line, match.start()) else []:
                    text = line.text[: match.start()] + match.expand(replacement) + line.text[match.end() :]
                    yield Fault(kind, {line: text}, causes, lines(kernel, line, text))

    return rule


def code(line: Line, column: int) -> bool:
    return line.part == "kernel"


def value(line: Line, column: int) -> bool:
    computes = line.part == "kernel" and line.role in ("tensor", "real") and "DataCopy" not in line.text
    return computes and not line.is_index_at(column)


def tensor(line: Line, column: int) -> bool:
    return line.part == "kernel" and line.role == "tensor"


def length(line: Line, column: int) -> bool:
    """Scalars that say how much, as the corpus names them."""
    says_how_much = re.search(r"count|live|tiles|last|length|PerCore", " ".join(line.writes), re.IGNORECASE)
    in_loop_bound = line.text.lstrip().startswith("for ") and (";" in line.text[:column] or line.file == TEST)
    return line.part == "kernel" and line.role == "index" and bool(says_how_much or in_loop_bound)


def offset(line: Line, column: int) -> bool:
    is_index = line.part == "kernel" and line.role and line.function and line.is_index_at(column)
    return bool(is_index) and not length(line, column) and not re.search(r"sizeof|for |\.(full|resh)", line.text)


def host(line: Line, column: int) -> bool:
    return line.part == "host"


def reference(line: Line, column: int) -> bool:
    return line.part == "reference"


def constants(kernel: Kernel, line: Line) -> Iterator[Fault]:
    for match in re.finditer(r"(?<![\w.])\d+(\.\d+(e-?\d+)?|e-?\d+)", line.text):
        number = float(match[0])
        if not value(line, match.start()):
            continue
        if number > 1e30:
            others = [0.0]
        elif 0 < number < 1e-3:
            others = [number * 1000]
        else:
            others = [number * 10, number / 2, number * 1.02, float(f"{number:.1g}")] if number else [1.0]
        for other in others:
            text = f"{line.text[: match.start()]}{float(f'{other:.6g}')!r}{line.text[match.end() :]}"
            yield Fault("constant", {line: text}, "formula", blame.statement(kernel, line, text))


def operands(kernel: Kernel, line: Line) -> Iterator[Fault]:
    """A source gives way to one of the values computed just before."""
    earlier = [other for other in kernel.before(line) if other.role in ("tensor", "real")]
    causes = "formula"
    if kernel.language == "ascendc":  # The other buffer may be shorter, or freed.
        causes += " uninitialized out-of-bounds queue-misuse"
    for match in re.finditer(r"(?<![\w.])[a-z]\w*(?![\w(.\[]| =)", line.text):
        is_target = kernel.language == "ascendc" and line.role == "tensor" and "," not in line.text[: match.start()]
        if is_target or match[0] not in line.reads or not value(line, match.start()):
            continue
        role = next((other.role for other in earlier if match[0] in other.writes), None)
        for name in sorted({name for other in earlier[-3:] if other.role == role for name in other.writes}):
            text = line.text[: match.start()] + name + line.text[match.end() :]
            if name and not name.endswith("Gm"):
                yield Fault("operand", {line: text}, causes, blame.statement(kernel, line, text))


def swapped_steps(kernel: Kernel, line: Line) -> Iterator[Fault]:
    """Steps that commute are left alone: the swap would change only the rounding."""
    for following in kernel.after(line)[:1]:
        both = (line, following)
        commute = any(all(re.search(family, o.text) for o in both) for family in _COMMUTING)
        if line.writes == following.writes and not commute and all(value(o, 0) and o.writes & o.reads for o in both):
            yield Fault("order", {line: following.text, following: line.text}, "formula", set(both))


def dropped_statement(kernel: Kernel, line: Line) -> Iterator[Fault]:
    if value(line, 0) and line.writes & line.reads:
        yield Fault("omitted-step", {line: ""}, "formula", blame.gap(kernel, line, ""))


def clobbering(kernel: Kernel, line: Line) -> Iterator[Fault]:
    """An op works in place, or takes its source for scratch, although the source is read again."""
    if line.role != "tensor" or line.part != "kernel" or len(line.writes) != 1 or line.writes & line.reads:
        return
    (target,) = line.writes
    for source in sorted(name for o in kernel.producers(line) if o.role == "tensor" for name in o.writes & line.reads):
        later = kernel.readers(line, source) & set(kernel.after(line))
        if later and "Reduce" in line.text:
            yield Fault("clobber", {line: line.text.replace("work", source)}, "clobbered-source", {line} | later)
        elif later and "DataCopy" not in line.text and not target.endswith("Local"):
            renamed = {line} | (kernel.users(line) & set(kernel.after(line)))
            edits = {other: re.sub(rf"(?<![\w.]){target}\b", source, other.text) for other in renamed}
            ends = next((o for o in kernel.after(line) if target in o.writes and o in renamed), None)
            if ends is None and not later & renamed:
                yield Fault("clobber", edits, "clobbered-source formula", {line} | later)


def narrowed_tensor(kernel: Kernel, line: Line) -> Iterator[Fault]:
    """An intermediate passes through a 16-bit type."""
    if line.role != "tensor" or line.part != "kernel" or not line.writes:
        return
    lines = blame.readers(kernel, line, line.text)
    rounds_twice = any(re.search(r"\b[cC]ast\(", user.text) for user in kernel.users(line))
    call = re.fullmatch(rf"\s*(AscendC::)?(?:{_ARITHMETIC})\((\w+), .*, (\w+)\);", line.text)
    assignment = re.fullmatch(r"(.*? = )(?![\w.]+\.(?:view|slice|load|cast|full|zeros)\()(.*)", line.text)
    for cpp_type, dtype, causes in ("half", "FP16", "low-precision overflow"), ("bfloat16_t", "BF16", "low-precision"):
        if call:
            space, target, count = call[1] or "", call[2], call[3]
            added = [
                f"{space}LocalTensor<{cpp_type}> packed;",
                f"{space}PopStackBuffer<{cpp_type}, {space}TPosition::LCM>(packed);",
                f"{space}Cast(packed, {target}, {space}RoundMode::CAST_RINT, {count});",
                f"{space}Cast({target}, packed, {space}RoundMode::CAST_NONE, {count});",
            ]
            text = f"\n{line.indent}".join([line.text, *added])
        elif assignment and kernel.language == "pypto":
            text = f"{assignment[1]}pypto.cast(pypto.cast({assignment[2]}, pypto.DT_{dtype}), pypto.DT_FP32)"
        elif assignment and kernel.language == "pl":
            text = f'{assignment[1]}pl.cast(pl.cast({assignment[2]}, pl.{dtype}, mode="rint"), pl.FP32)'
        else:
            return
        yield Fault("narrow-type", {line: text}, causes + " round-mode" * rounds_twice, lines)


def one_pass_variance(kernel: Kernel, line: Line) -> Iterator[Fault]:
    square = re.fullmatch(r"(.* = .*?)\b(\w+) \* \2\b(.*)", line.text)
    for producer in kernel.producers(line, {square[2]}) if square and value(line, 0) else []:
        if centring := re.search(r"= (\w+) - (\w*mean)$", producer.text):
            text = f"{square[1]}{centring[1]} * {centring[1]}{square[3]} - {centring[2]} * {centring[2]}"
            yield Fault("guard", {line: text}, "cancellation", {line})


def hoisted_initialisation(kernel: Kernel, line: Line) -> Iterator[Fault]:
    """An accumulator is cleared once, ahead of the loop that should clear it at every turn."""
    if line.part == "kernel" and re.search(r"Duplicate\(\w+, 0.0f, [A-Z_]+\)|= [\w.]+\.(full|zeros)\(", line.text):
        outer = [o for o in kernel.before(line) if o.text.strip() and len(o.indent) < len(line.indent)]
        if outer and outer[-1].text.lstrip().startswith("for "):
            loop = outer[-1]
            edits = {loop: f"{loop.indent}{line.text.strip()}\n{loop.text}", line: ""}
            lines = {loop} | blame.unset(kernel, line, "")
            yield Fault("initialisation", edits, "formula stale-state uninitialized", lines)


def skipped_queue(kernel: Kernel, line: Line) -> Iterator[Fault]:
    """A tensor goes from one pipe to the next with neither EnQue nor DeQue."""
    if handed := re.search(r"(\w+)\.EnQue\((\w+)\)", line.text):
        for other in kernel.after(line):
            if other.text.lstrip().startswith(f"{handed[2]} = {handed[1]}.DeQue"):
                yield Fault("sync", {line: "", other: ""}, "missing-sync queue-misuse", blame.queue(kernel, line, ""))


def arguments(kernel: Kernel, line: Line) -> Iterator[Fault]:
    if line.role != "launch":
        return
    head, _, rest = line.text.partition("(")
    given = positional(line.text)
    keywords = split_arguments(rest)[len(given) :]
    written = {name for other in kernel.lines if "empty" in other.text for name in other.writes}

    def launch(passed: list[str], causes: str) -> Fault:
        text = f"{head}({', '.join(passed + keywords)})"
        return Fault("argument", {line: text}, causes, blame.argument(kernel, line, text))

    for i, name in enumerate(given):
        if i + 1 < len(given) and not names(" ".join(given[i : i + 2])) & written:
            yield launch([*given[:i], given[i + 1], name, *given[i + 2 :]], "argument-mismatch formula")
        if name not in written and f"{name}Gm" in kernel.files.get(KERNEL, ""):
            for changed in _TORCH_RECASTS if "import torch" in kernel.files[TEST] else _NUMPY_RECASTS:
                yield launch([*given[:i], name + changed, *given[i + 1 :]], "argument-mismatch")
