"""The command line of a generator or a verifier, read off its source where no recipe gives it."""

import ast
import os
import re
from typing import NamedTuple

from tileprobe import _core
from tileprobe.runner.project.files import read_text

GOLDEN = re.compile("golden|expect|(?<![a-z])ref", re.IGNORECASE)

_SCENARIO = re.compile("scenario", re.IGNORECASE)


class Interface(NamedTuple):
    positionals: list[str]  # The name that each is known by; may be empty.
    scenario_option: str | None


def interface_of(script: str) -> Interface:
    try:
        nodes = list(ast.walk(ast.parse(read_text(script))))
    except (SyntaxError, ValueError, RecursionError):
        return Interface([], None)  # Running it will say what is wrong.
    calls = sorted((node for node in nodes if isinstance(node, ast.Call)), key=lambda call: call.lineno)
    declared = [
        str(call.args[0].value)
        for call in calls
        if getattr(call.func, "attr", "") == "add_argument" and call.args and isinstance(call.args[0], ast.Constant)
    ]
    positionals = [name for name in declared if not name.startswith("-")] or _argv_names(nodes)
    return Interface(positionals, next((name for name in declared if name[:1] == "-" and _SCENARIO.search(name)), None))


def with_scenario(arguments: list[str], interface: Interface, scenario: str | None) -> list[str]:
    """Makes the script work on the scenario that was compiled, whichever the recipe names."""
    if scenario is None:
        return arguments
    for index, word in enumerate(arguments):
        if word.startswith("-") and _SCENARIO.search(word):
            option, equals, _ = word.partition("=")
            replacement = [f"{option}={scenario}"] if equals else [option, scenario]
            return arguments[:index] + replacement + arguments[index + len(replacement) :]
    if interface.scenario_option:
        return [*arguments, interface.scenario_option, scenario]
    place = next((index for index, name in enumerate(interface.positionals) if _SCENARIO.search(name)), None)
    if place is not None and place <= len(arguments):
        return [*arguments[:place], scenario, *arguments[place + 1 :]]
    return arguments


def for_verifier(name: str, interface: Interface, outputs: list[str], goldens: list[str]) -> list[list[str]]:
    """One command line for each run of it: a verifier of one output is run for each output."""
    roles = [bool(GOLDEN.search(word)) for word in interface.positionals if not _SCENARIO.search(word)]
    if not roles:
        return [[]]
    if not any(roles):
        roles = [index % 2 == 1 for index in range(len(roles))]
    pairs = _pairs(outputs, goldens)
    each = roles.count(True)
    if len(roles) != 2 * each or not pairs or len(pairs) % each:
        raise _core.InputError(f"cannot tell which files {name} takes; give its command line in run.sh or README.md")
    runs = []
    for start in range(0, len(pairs), each):
        files = [list(side) for side in zip(*pairs[start : start + each], strict=True)]
        runs.append([files[is_golden].pop(0) for is_golden in roles])
    return runs


def _pairs(outputs: list[str], goldens: list[str]) -> list[tuple[str, str]]:
    """output_z.bin goes with golden_z.bin. Where the names do not tell, they are taken in order."""

    def key(path: str) -> str:
        return re.sub(r"golden|expect(ed)?|output|actual|[\W_]", "", os.path.basename(path).lower().partition(".")[0])

    by_key = {key(golden): golden for golden in goldens}
    named = [(output, by_key[key(output)]) for output in outputs if key(output) in by_key]
    return named or (list(zip(outputs, goldens, strict=True)) if len(outputs) == len(goldens) else [])


def _argv_names(nodes: list[ast.AST]) -> list[str]:
    """What sys.argv[1], sys.argv[2] ... are assigned to, or passed as."""
    parameters = {node.name: [arg.arg for arg in node.args.args] for node in nodes if isinstance(node, ast.FunctionDef)}
    names = dict.fromkeys(_argv_indices(*nodes), "")
    for node in nodes:
        uses: list[tuple[str, ast.expr]] = []
        if isinstance(node, ast.Assign):
            targets, values = (getattr(side, "elts", [side]) for side in (node.targets[0], node.value))
            if len(targets) > 1 and ast.unparse(node.value).endswith(("argv[1:]", f"argv[1:{len(targets) + 1}]")):
                return list(map(ast.unparse, targets))
            uses = list(zip(map(ast.unparse, targets), values, strict=False))
        elif isinstance(node, ast.Call):
            uses = list(zip(parameters.get(getattr(node.func, "id", ""), []), node.args, strict=False))
        for name, value in uses:
            if len(indices := _argv_indices(*ast.walk(value))) == 1:
                names[indices[0]] = name
    return [names.get(index, "") for index in range(1, max(names, default=0) + 1)]


def _argv_indices(*nodes: ast.AST) -> list[int]:
    subscripts = (ast.unparse(node) for node in nodes if isinstance(node, ast.Subscript))
    return sorted({int(found[1]) for text in subscripts if (found := re.fullmatch(r"(?:sys\.)?argv\[(\d\d?)\]", text))})
