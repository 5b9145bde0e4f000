"""Writes other values into the test's source. Every line keeps its number."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping

from tileprobe import _core
from tileprobe.runner.vary.origins import EACH, Origin, Path, Sources, last_name, narrowed

_NAME = re.compile(r"([^\W\d]\w*)((?:\[\d+\])*)")
_PURE_CALLS = {"range", "list", "tuple", "zip", "product", "param"}
_DEEPEST_ALIAS = 8


def parse(option: str) -> tuple[str, list[str]]:
    """Reads NAME or NAME=VALUES. Each value is a Python expression, and is given as its text."""
    name, equals, text = option.partition("=")
    if not _NAME.fullmatch(name):
        raise _core.InputError(f"--vary takes NAME, NAME[INDEX] or NAME=VALUES, not {option!r}")
    try:
        values = ast.parse(f"[{text}]", mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        values = None
    if not isinstance(values, ast.List) or (equals and not values.elts):
        raise _core.InputError(f"--vary {name} takes Python values with commas between them, not {text!r}")
    return name, [ast.unparse(value) for value in values.elts]


def overridden(files: Iterable[str], overrides: Mapping[str, object], edits: Mapping[str, str] = {}) -> dict[str, str]:
    """`edits`, with the new text of each file that the overrides change. A string is taken as source text."""
    texts = dict(edits)
    for name, value in overrides.items():
        sources = Sources(files, texts)
        origins = settable(sources, name)
        for file in {origin.file for origin in origins}:
            text = _replaced(sources.texts[file], [each for each in origins if each.file == file], str(value))
            # An edit stands for the file's bytes, in the encoding that it declares.
            texts[file] = text.encode(sources.encodings[file], "surrogateescape").decode(errors="surrogateescape")
    return texts


def settable(sources: Sources, name: str) -> list[Origin]:
    """Where the test chooses the name's value: every constant that it is given, or else its first binding.

    So `n = x.numel()` in a helper still follows from the `n = 1000` that made `x`.
    """
    match = _NAME.fullmatch(name)
    indices = tuple(map(int, re.findall(r"\d+", match[2]))) if match else ()
    whole = sources.origins.get(match[1], []) if match else []
    origins = [part for each in whole for part in narrowed(each._replace(path=each.path + indices))]
    origins = [each for each in origins if not (match and last_name(each.node) == match[1])] or origins
    if not origins:
        raise _core.InputError(f"--vary {name}: the test has no constant, local or parameter of that name")
    constants = [each for each in origins if _is_constant(sources, each.node)]
    return constants or [min(origins, key=lambda each: (each.file != origins[0].file, each.node.lineno))]


def written_values(sources: Sources, origin: Origin, depth: int = 0) -> Iterator[ast.expr]:
    """The expressions at the end of an origin's path, through lists that have names of their own."""
    for part in narrowed(origin):
        if not part.path:
            yield part.node
        elif isinstance(part.node, ast.Name) and depth < _DEEPEST_ALIAS:
            for alias in sources.origins.get(part.node.id, []):
                yield from written_values(sources, alias._replace(path=alias.path + part.path), depth + 1)


def _is_constant(sources: Sources, node: ast.AST, depth: int = 0) -> bool:
    if isinstance(node, ast.Call) and last_name(node.func) not in _PURE_CALLS:
        return False
    if isinstance(node, ast.Name):  # One without origins is a module or a built-in, or a parameter that nobody passes.
        origins = [each for each in sources.origins.get(node.id, []) if last_name(each.node) != node.id]
        if not origins:
            return node.id not in sources.parameters
        return depth < _DEEPEST_ALIAS // 2 and all(_is_constant(sources, each.node, depth + 1) for each in origins)
    return all(_is_constant(sources, child, depth) for child in ast.iter_child_nodes(node))


def _replaced(text: str, origins: list[Origin], value: str) -> str:
    data = text.encode(errors="surrogateescape")  # Columns count bytes.
    starts = [0, *(match.end() for match in re.finditer(rb"\r\n|\r|\n", data))]
    spans = {
        (
            starts[node.lineno - 1] + node.col_offset,
            starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0),
        ): path
        for _, node, path in origins
    }
    limit = len(data)
    for (begin, end), path in sorted(spans.items(), reverse=True):
        if end > limit:
            continue
        old = data[begin:end].decode(errors="surrogateescape")
        new = _with_value(f"({old})", path, value if re.fullmatch(r"[\w.]+", value) else f"({value})")
        if lost := old.count("\n") - new.count("\n"):
            new = "(" + new + "\n" * lost + ")"
        data, limit = data[:begin] + new.encode(errors="surrogateescape") + data[end:], begin
    return data.decode(errors="surrogateescape")


def _with_value(whole: str, path: Path, value: str) -> str:
    """An expression for `whole` with the value put in at the path."""
    if not path:
        return value
    member, index = f"_member{len(path)}", f"_index{len(path)}"
    inner = _with_value(member, path[1:], value)
    if path[0] is EACH:
        return f"[{inner} for {member} in {whole}]"
    return f"tuple({inner} if {index} == {path[0]} else {member} for {index}, {member} in enumerate({whole}))"
