"""`pypto.ir`, as far as a user compiles with it."""

from tileprobe.pl import text
from tileprobe.pl.enums import CoreType, DataType, FunctionType, Level, MemorySpace, ParamDirection, Role, TensorLayout
from tileprobe.pl.functions import Function, Program
from tileprobe.pl.runtime.compiled import CompiledProgram, compile
from tileprobe.pl.runtime.internals import internals_of
from tileprobe.pl.runtime.options import OptimizationStrategy, PassDumpLevel, VerificationLevel

# ruff: noqa: F401

__path__: list[str] = []


def python_print(node: Function | Program, *_: object, **__: object) -> str:
    return node.as_python()


def serialize(node: Function | Program) -> bytes:
    """As its text, which only tileprobe reads back."""
    return node.as_python().encode()


def deserialize(data: bytes) -> Function | Program:
    return text.parse(data.decode())


__getattr__ = internals_of("pypto.ir")
