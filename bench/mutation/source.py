"""A kernel and its test as lines, with enough dataflow to say which statements feed which.

The corpus keeps to one statement a line, so every language is read by pattern.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

KERNEL, TEST, HOST = "kernel.cpp", "test.py", "host.cpp"  # A folder has a test in Python, or a native program.

_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_CALL = re.compile(r"\s*(?:AscendC::)?([A-Z]\w*)(?:<[^(]*>)?\((.*)\);$")
_CPP_FUNCTION = re.compile(r"__(?:aicore|cube)__ .*?(\w+)\(([^)]*)\)")
_CPP_ASSIGNMENT = re.compile(r"\s*(?:for \()?(?:[\w:<>&]+ )*(\w+)(?: ([-+*/]?)= |\{)(.*)")
_PYTHON_ASSIGNMENT = re.compile(r"\s*(?:for )?([\w, ]+?)(\[.*?\])? (?:in|([-+*/]?)=) (.*)")
_DIALECT = re.compile(r"\b(pypto|pl)\.")
_SCALAR_CALLS = re.compile(r"(pypto|pl)\.(loop|range|parallel|spmd|ceildiv|min|max)\(|\w+\.shape\b|\w+\[[\w +]+\]$")
_NO_ARITHMETIC = re.compile(r"Sync|Wait|Flag|Barrier|SetAtomic")


@dataclass(eq=False)
class Line:
    file: str
    number: int
    text: str
    part: str = "host"  # Or "kernel", "reference" or "tiling".
    function: str = ""
    role: str = ""  # "tensor": an op or a copy. "real": a float scalar. "index": any other scalar. "launch".
    writes: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip())]

    def is_index_at(self, column: int) -> bool:
        before = self.text[:column]
        return self.role == "index" or before.count("[") > before.count("]")


def split_arguments(text: str) -> list[str]:
    """The arguments of a call, given what follows its opening bracket."""
    arguments, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            break
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return [argument.strip() for argument in arguments]


def positional(launch: str) -> list[str]:
    return [argument for argument in split_arguments(launch.partition("(")[2]) if "=" not in argument]


def names(text: str) -> set[str]:
    return set(_NAME.findall(text))


class Kernel:
    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.language = folder.name.partition("_")[0]
        self.files = {name: (folder / name).read_text() for name in (KERNEL, TEST, HOST) if (folder / name).exists()}
        self.parameters: dict[str, list[str]] = {}  # Of each function of the kernel.
        self.entries: list[str] = []
        self.lines = [*self._read_cpp()] if KERNEL in self.files else []
        self.lines += self._read_python() if TEST in self.files else self._read_host()
        self._bodies: dict[tuple[str, str], list[Line]] = defaultdict(list)
        for line in self.lines:
            self._bodies[line.file, line.function].append(line)

    def within(self, line: Line) -> list[Line]:
        return self._bodies[line.file, line.function]

    def before(self, line: Line) -> list[Line]:
        return [other for other in self.within(line) if other.number < line.number]

    def after(self, line: Line) -> list[Line]:
        return [other for other in self.within(line) if other.number > line.number]

    def producers(self, line: Line, wanted: set[str] | None = None) -> set[Line]:
        """The last statement to write each name that this line reads."""
        earlier = self.before(line)[::-1]
        wanted = line.reads if wanted is None else wanted
        return {last for name in wanted if (last := next((o for o in earlier if name in o.writes), None))}

    def users(self, line: Line) -> set[Line]:
        """The statements that read what this line writes, through calls, returns and the next turn of a loop."""
        if line.text.lstrip().startswith("return "):
            return {other for other in self.lines if other.role and line.function in other.reads}
        return {user for name in line.writes for user in self.readers(line, name)}

    def readers(self, line: Line, name: str) -> set[Line]:
        found = set()
        for other in self.after(line):
            if name in other.reads:
                found.add(other)
            if name in other.writes:
                break
        if not found:
            near = self.before(line) if line.function else []
            found = {other for other in near if name in other.reads and other.role}
        if not found or not line.function:
            alike = (other for other in self.lines if (other.file, other.part) == (line.file, line.part))
            found |= {other for other in alike if name in other.reads and other.role and other is not line}
        return found | {inner for call in found for inner in self.inside(call, lambda text: name in names(text))}

    def inside(self, call: Line, is_wanted: Callable[[str], bool]) -> set[Line]:
        """The statements of a helper that read the chosen arguments of this call."""
        found = set()
        for match in re.finditer(r"(\w+)\(", call.text):
            passed = zip(self.parameters.get(match[1], []), split_arguments(call.text[match.end() :]), strict=False)
            chosen = {parameter for parameter, argument in passed if is_wanted(argument)}
            found |= {line for line in self.lines if line.function == match[1] and line.role and line.reads & chosen}
        return found

    def downstream(self, start: set[Line], goes_on: Callable[[Line], object]) -> set[Line]:
        """These lines, and the users of each line so found for which `goes_on` holds."""
        found, pending = set(start), list(start)
        while pending:
            line = pending.pop()
            fresh = self.users(line) - found if goes_on(line) else set()
            found |= fresh
            pending += fresh
        return found

    def _read_cpp(self) -> Iterator[Line]:
        source = self.files[KERNEL]
        starts = {}
        for match in _CPP_FUNCTION.finditer(source):
            self.parameters[match[1]] = re.findall(r"(\w+)\s*(?:,|$)", match[2])
            starts[source.count("\n", 0, match.start()) + 1] = match[1]
        self.entries = re.findall(r"__global__ __(?:aicore|cube)__ void (\w+)", source)
        function = ""
        for number, text in enumerate(source.splitlines(), 1):
            function = starts.get(number, function)
            line = Line(KERNEL, number, text, "kernel", function)
            if number not in starts:
                self._describe_cpp(line)
            yield line

    def _read_host(self) -> Iterator[Line]:
        is_tiling = False
        for number, text in enumerate(self.files[HOST].splitlines(), 1):
            is_tiling = is_tiling and text != "}"
            line = Line(HOST, number, text, "tiling", "Tiling") if is_tiling else Line(HOST, number, text)
            if is_tiling:
                self._describe_cpp(line)
                line.role, line.reads = "index", line.reads or names(text)
            is_tiling = is_tiling or bool(re.match(r"\w+ Tiling\(", text))
            yield line

    def _describe_cpp(self, line: Line) -> None:
        text, call = line.text, _CALL.match(line.text)
        if call and call[1] in self.parameters:
            line.role, line.reads = "" if _NO_ARITHMETIC.search(call[1]) else "index", names(call[2])
        elif call and not _NO_ARITHMETIC.search(call[1]):
            target = re.match(r"\w*", call[2])[0]
            accumulates = call[1] in ("Axpy", "MulAddDst", "FusedMulAdd", "Mmad")
            line.role, line.writes = "tensor", {target}
            line.reads = names(call[2] if accumulates else call[2].removeprefix(target))
        elif method := re.match(r"\s*mm\.(Set\w+|IterateAll|GetTensorC)\((.*)", text):
            line.role, line.reads = "tensor", names(method[2])
            line.writes = {method[2].partition(",")[0]} if method[1] == "GetTensorC" else set()
        elif written := re.match(r"\s*(\w+)\.SetValue\((.*)", text):
            line.role, line.writes, line.reads = "real", {written[1]}, names(written[2])
        elif re.search(r"Tensor|DeQue|EnQue|InitBuffer|SetGlobalBuffer|\.Get<|event_t|^using ", text):
            return
        elif assignment := _CPP_ASSIGNMENT.match(text):
            line.role = "real" if self._is_real(line, assignment[1]) else "index"
            line.writes = {assignment[1]}
            line.reads = names(assignment[3]) | (line.writes if assignment[2] else set())
        elif text.lstrip().startswith(("return ", "if ")):
            line.role, line.reads = "real" if "return" in text else "index", names(text)

    def _is_real(self, line: Line, name: str) -> bool:
        return bool(re.search(rf"\bfloat {name}\b", self.files[line.file]))

    def _read_python(self) -> list[Line]:
        source = self.files[TEST]
        lines = [Line(TEST, number, text) for number, text in enumerate(source.splitlines(), 1)]
        for node in ast.parse(source).body:
            if isinstance(node, ast.FunctionDef):
                self._read_function(node, lines[node.body[0].lineno - 1 : node.end_lineno])
        for line in lines:
            if not line.function:
                _describe_python(line)
        for line in lines:
            constant = re.fullmatch(r"[A-Z_\d]+ = ([-\d.e]+)", line.text)
            if constant and all(other.part == "kernel" for other in lines if line.writes & other.reads):
                line.part, line.role = "kernel", "index" if constant[1].isdecimal() else "real"
            elif line.part == "host" and any(re.match(rf"\s*(module\.)?{e}[\[(]", line.text) for e in self.entries):
                line.role = "launch"
        return lines

    def _read_function(self, node: ast.FunctionDef, body: list[Line]) -> None:
        is_kernel = any(_DIALECT.search(line.text) for line in body)
        part = "kernel" if is_kernel else "reference" if node.name.startswith("reference") else "host"
        arguments = node.args.args
        tensors = {a.arg for a in arguments if getattr(a.annotation, "id", "") not in ("int", "float")}
        if is_kernel:
            self.parameters[node.name] = [argument.arg for argument in arguments]
            self.entries += [node.name] if node.decorator_list else []
        for line in body:
            line.part, line.function = part, node.name
            _describe_python(line)
            if node.name == "tiling":
                line.part, line.role = "tiling", "index"
            if part == "host" or re.search(r"tile_shapes|pl\.at\(|pl\.create_tile\(", line.text) or not line.reads:
                continue
            rest = _SCALAR_CALLS.sub("", line.text.split(" = ", 1)[-1])
            line.role = "tensor" if _DIALECT.search(rest) or names(rest) & tensors or part == "reference" else "index"
            tensors |= line.writes if line.role == "tensor" else set()


def _describe_python(line: Line) -> None:
    if assignment := _PYTHON_ASSIGNMENT.fullmatch(line.text):
        line.writes = names(assignment[1])
        line.reads = names((assignment[2] or "") + assignment[4]) | (line.writes if assignment[3] else set())
    else:
        line.reads = names(line.text)
