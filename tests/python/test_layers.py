"""Python's packages import one way, also from inside functions. CMake does the same for the rooms of the core."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2] / "python/tileprobe"

# Each may import only from the lines above its own.
LAYERS = """
    _core
    base _build _fp4 _pl_modules _route _stream
    _program _unsupported comparison
    __init__ ascendc dumps passes torch_npu
    pypto
    pl
    cluster
    runner
    agent doctor _options _parser
    _cast_command _config _dump_command _reproducing_commands _setup_commands _view_command
    cli
    __main__ _simulated_suite
    pytest_plugin
"""
HEIGHT = {name: height for height, line in enumerate(LAYERS.splitlines()) for name in line.split()}

# `ascendc.operator` is the public door to the runner's builder of custom operators.
UPWARDS = {"ascendc.py: runner"}


def imported(node):
    """The parts of tileprobe that some code imports when it runs."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import | ast.ImportFrom):
        start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        names = [(start + alias.name).split(".") for alias in node.names]
        yield from (name[1] for name in names if name[0] == "tileprobe" and len(name) > 1)
    for child in ast.iter_child_nodes(node):
        yield from imported(child)


def test_packages_import_only_from_lower_layers():
    upwards = set()
    for file in PACKAGE.rglob("*.py"):
        path = file.relative_to(PACKAGE)
        own = path.parts[0].removesuffix(".py")
        assert own in HEIGHT, f"give {own} a place in LAYERS"
        for other in set(imported(ast.parse(file.read_text()))) - {own}:
            if HEIGHT.get(other, HEIGHT["__init__"]) >= HEIGHT[own]:
                upwards.add(f"{path}: {other}")
    assert upwards == UPWARDS
