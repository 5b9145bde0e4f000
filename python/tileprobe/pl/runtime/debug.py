"""`pypto.debug`: a program as PyTorch source, and the dumps of its passes held against a golden."""

from collections.abc import Mapping, Sequence
from typing import Any

from tileprobe import _core
from tileprobe.pl.functions import Function, Program
from tileprobe.pl.runtime import arguments as given_arguments
from tileprobe.pl.runtime.compiled import CompiledProgram, LoweredProgram
from tileprobe.pl.runtime.internals import internals_of
from tileprobe.pl.runtime.validation import validate_pass_ir_codegen_results as validate_pass_ir_codegen_results
from tileprobe.pl.translate import entry
from tileprobe.pl.translate.open_graphs import Open
from tileprobe.pl.values import Declared

__tracebackhide__ = True
__path__: list[str] = []


def torch_codegen(
    node: Program | Function | CompiledProgram, *, check_shapes: bool = False, arguments: Sequence[Any] | None = None
) -> str:
    """A function for each entry and for each task. With `arguments`, it is made for their shapes and numbers."""
    compiled = node.compiled if isinstance(node, LoweredProgram) else node
    if isinstance(compiled, CompiledProgram):
        graph = _open_graph(compiled.function, compiled.declared, compiled.constants, arguments, compiled.is_950)
        return _core.pl.torch_source([compiled.lowering_of(graph).lowered()], check_shapes)
    if not isinstance(compiled, Program | Function):
        raise TypeError(f"torch_codegen expects a Program or a Function, and is given {type(node).__name__}")
    if isinstance(compiled, Function):
        entries = [compiled]
    else:
        entries = compiled.entries() if arguments is None else [compiled.entry()]
    graphs = [_open_graph(function, entry.signature(function), {}, arguments, True) for function in entries]
    return _core.pl.torch_source(graphs, check_shapes)


def _open_graph(
    function: Function,
    declared: Mapping[str, Declared],
    constants: Mapping[str, Any],
    examples: Sequence[Any] | None,
    is_950: bool,
) -> "_core.ir.Graph":
    given: list[entry.Argument] = [Open(each, constants.get(name)) for name, each in declared.items()]
    if examples is not None:
        if len(examples) != len(declared):
            raise TypeError(f"`{function.name}` takes ({', '.join(declared)}), and is given {len(examples)} examples")
        for place, (name, each) in enumerate(declared.items()):
            argument = given_arguments.argument_for(name, examples[place], each)
            given[place] = Open(each, argument) if isinstance(argument, int | float) else argument
    return entry.translate(function, given, is_950, checks_capacity=False, marks_results=True)


__getattr__ = internals_of("pypto.debug")
