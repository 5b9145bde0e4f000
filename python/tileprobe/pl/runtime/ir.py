"""`pypto.ir`, as far as a user compiles with it."""

import os

from tileprobe import passes
from tileprobe.pl import text
from tileprobe.pl.enums import CoreType, DataType, FunctionType, Level, MemorySpace, ParamDirection, Role, TensorLayout
from tileprobe.pl.functions import Function, Program
from tileprobe.pl.runtime.backend import get_backend_type
from tileprobe.pl.runtime.compiled import CompiledProgram, LoweredProgram, compile
from tileprobe.pl.runtime.internals import internals_of
from tileprobe.pl.runtime.options import (
    OptimizationStrategy,
    PassDumpLevel,
    VerificationLevel,
    dump_level_of,
    platform_of,
)

# ruff: noqa: F401

__path__: list[str] = []


class PassManager:
    """Our passes, for the backend that has been set."""

    @classmethod
    def get_strategy(cls, strategy: object = None, **_: object) -> "PassManager":
        return cls()

    def get_pass_names(self) -> list[str]:
        return passes.names("pl")

    def run_passes(
        self,
        input_ir: Program,
        dump_ir: bool | PassDumpLevel = False,
        output_dir: str | os.PathLike[str] | None = None,
        prefix: str = "pl",
    ) -> Program:
        if output_dir is None and dump_level_of(dump_ir) != PassDumpLevel.NONE:
            raise ValueError("dump_ir needs an output_dir")
        platform = platform_of(get_backend_type())
        return LoweredProgram(CompiledProgram(input_ir, platform=platform, dump_passes=dump_ir, dump_dir=output_dir))


def python_print(node: Function | Program, *_: object, **__: object) -> str:
    return node.as_python()


def serialize(node: Function | Program) -> bytes:
    """As its text, which only tileprobe reads back."""
    return node.as_python().encode()


def deserialize(data: bytes) -> Function | Program:
    return text.parse(data.decode())


__getattr__ = internals_of("pypto.ir")
