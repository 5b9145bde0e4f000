"""`CompiledProgram`. A graph is made for each set of shapes and scalars that it is launched with."""

import dataclasses
import functools
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tileprobe import _core, _stream
from tileprobe._build import flush_output
from tileprobe._unsupported import unsupported_name
from tileprobe.pl import scalars
from tileprobe.pl.enums import ParamDirection
from tileprobe.pl.functions import Function, Program
from tileprobe.pl.runtime import arguments, dispatch
from tileprobe.pl.runtime.options import BackendType, RunConfig, backend_of, platform_of
from tileprobe.pl.translate import entry
from tileprobe.pl.translate.entry import Argument, TensorType
from tileprobe.pl.values import Declared, Tensor
from tileprobe.runner import frames

__tracebackhide__ = True

_GRAPHS_KEPT = 64

IN_FOLDER: dict[Path, "CompiledProgram"] = {}  # A folder holds no code, so this says which program it stands for.


class CompiledProgram:
    """`options` are those of `ir.compile`. `declared` and `constants` are what `pl.jit` has specialised it for."""

    __test__ = False
    runtime_name = "tileprobe"

    def __init__(
        self,
        program: Program,
        output_dir: str | os.PathLike[str] | None = None,
        *,
        platform: str = "a2a3sim",
        function: Function | None = None,
        declared: Mapping[str, Declared] | None = None,
        constants: Mapping[str, Argument] | None = None,
        **options: Any,
    ) -> None:
        self.program, self.platform, self.backend_type = program, platform, backend_of(platform)
        self.function = function or program.entry()
        self.declared = dict(declared or entry.signature(self.function))
        if output_dir:
            IN_FOLDER[Path(output_dir).resolve()] = self
        self.options = options
        self._constants = dict(constants or {})
        self._folder = output_dir
        self._graphs = functools.lru_cache(_GRAPHS_KEPT)(self._translate)
        if (static := self.static_arguments()) is not None:
            self.graph(static)  # What upstream refuses, it refuses now.

    @functools.cached_property
    def output_dir(self) -> Path:
        """It is made only once it is asked for."""
        folder = Path(self._folder or os.environ.get("PYPTO_PROG_BUILD_DIR", "build_output")).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        folder = folder if self._folder else Path(tempfile.mkdtemp(prefix=f"{self.program.name}_", dir=folder))
        IN_FOLDER[folder] = self
        return folder

    @property
    def param_names(self) -> list[str]:
        return list(self.declared)

    @property
    def output_indices(self) -> list[int]:
        return [place for place, each in enumerate(self.declared.values()) if each.direction == ParamDirection.Out]

    @property
    def has_return(self) -> bool:
        return bool(self.function.return_types or self.output_indices)

    @property
    def orchestration_names(self) -> list[str]:
        return [function.name for function in self.program.entries()]

    @property
    def chip_callable(self) -> "CompiledProgram":
        return self

    @property
    def runtime_config(self) -> dict[str, Any]:
        return {}

    def __getitem__(self, name: str) -> "CompiledProgram":
        return CompiledProgram(
            self.program, self._folder, platform=self.platform, function=self.program.functions[name]
        )

    def __getattr__(self, name: str) -> Any:
        raise unsupported_name("CompiledProgram", name)

    def __fspath__(self) -> str:
        return str(self.output_dir)

    __str__ = __fspath__

    def __repr__(self) -> str:
        return f"CompiledProgram({self.program.name!r})"

    def __call__(self, *given: Any, config: RunConfig | None = None) -> Any:
        """Outputs that are left out are allocated and returned."""
        values, outputs = self._completed(given)
        self.launch(values)
        return outputs[0] if len(outputs) == 1 else outputs or None

    def build_orch_args(self, *given: Any, worker: dispatch.Worker) -> tuple[dispatch.TaskArgs, list[Any], bool]:
        values, outputs = self._completed(given)
        return dispatch.TaskArgs(worker, values), values, bool(outputs)

    def build_call_config(
        self, config: RunConfig | None = None, *, aicpu_thread_num: int | None = None, dfx_dir: object = None
    ) -> RunConfig:
        config = config or RunConfig()
        return dataclasses.replace(config, aicpu_thread_num=aicpu_thread_num or config.aicpu_thread_num)

    def _completed(self, given: Sequence[Any]) -> tuple[list[Any], tuple[Any, ...]]:
        """A value for each parameter, and those of them that had to be allocated."""
        values = dict(zip(self._names_for(len(given)), map(arguments.host_value, given), strict=True))
        outputs = {
            name: arguments.allocated(name, each) for name, each in self.declared.items() if self._lacks(name, values)
        }
        everything = values | outputs | self._constants
        return [everything[name] for name in self.declared], tuple(outputs.values())

    def static_arguments(self) -> tuple[Argument, ...] | None:
        """What it will be launched with, if nothing of that is left open."""
        found: list[Argument] = []
        for name, each in self.declared.items():
            if name in self._constants:
                found.append(self._constants[name])
            elif each.kind is Tensor and each.dtype and each.shape and all(isinstance(n, int) for n in each.shape):
                found.append(TensorType(each.dtype, tuple(each.shape)))
            else:
                return None
        return tuple(found)

    def graph(self, given: Sequence[Argument]) -> "_core.ir.Graph":
        return self._graphs(tuple(given), repr(given))  # 1 and 1.0 are equal, and so are 0.0 and -0.0.

    def launch(self, values: Sequence[Any]) -> None:
        """One for each parameter. Further tensors receive what the kernel returns."""
        declared = [*self.declared.items(), *[("the result", Declared(Tensor))] * (len(values) - len(self.declared))]
        given = []
        for (name, each), value in zip(declared, values, strict=True):
            given.append(arguments.argument_for(name, value, each))
            arguments.require_shape(name, given[-1], each)
        pairs = zip(values, given, strict=True)
        tensors = [arguments.launchable(value) for value, each in pairs if isinstance(each, TensorType)]
        dtypes = [scalars.core_name(each.dtype) for each in given if isinstance(each, TensorType)]
        graph = _core.padding.as_chosen(self.graph(given))
        file, line = frames.location_of_call(sys._getframe()) or ("", 0)
        flush_output()
        _stream.submit(_core.launch_graph, graph, tensors, file, line, dtypes)

    def _translate(self, given: tuple[Argument, ...], _: str) -> "_core.ir.Graph":
        return entry.translate(self.function, given, self.backend_type == BackendType.Ascend950)

    def _lacks(self, name: str, values: Mapping[str, Any]) -> bool:
        return name not in values and name not in self._constants

    def _names_for(self, count: int) -> list[str]:
        outputs = {self.param_names[place] for place in self.output_indices}
        for left_out in (set(), outputs, set(self._constants), outputs | set(self._constants)):
            if len(names := [name for name in self.declared if name not in left_out]) == count:
                return names
        inputs = f", or {len(self.declared) - len(outputs)} without its outputs" if outputs else ""
        raise TypeError(
            f"`{self.function.name}` expects {len(self.declared)} arguments ({', '.join(self.declared)}){inputs}, "
            f"and is given {count}"
        )


def compile(
    program: Program | Function,
    output_dir: str | os.PathLike[str] | None = None,
    strategy: object = None,
    dump_passes: object = True,
    backend_type: BackendType = BackendType.Ascend910B,
    *,
    platform: str | None = None,
    **options: Any,
) -> CompiledProgram:
    if isinstance(program, Function):
        program = Program([program], program.name)
    if not isinstance(program, Program):
        raise TypeError(f"a class marked with pl.program is needed, and this is {type(program).__name__}")
    platform = platform or platform_of(backend_type)
    return CompiledProgram(program, output_dir, platform=platform, dump_passes=dump_passes, **options)


def options_of(config: RunConfig) -> dict[str, Any]:
    """Those that compiling takes."""
    return {"output_dir": config.save_kernels_dir, "platform": config.platform, "dump_passes": config.dump_passes}


def run(program: Program, *tensors: Any, config: RunConfig | None = None) -> CompiledProgram:
    config = config or RunConfig()
    compiled = compile(program, **options_of(config))
    if tensors and not config.codegen_only:
        compiled(*tensors, config=config)
    return compiled
