"""`CompiledProgram`. A graph is made for each set of shapes and scalars that it is launched with."""

import dataclasses
import functools
import json
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tileprobe import _core, _route, _stream
from tileprobe._build import flush_output
from tileprobe._unsupported import unsupported_name
from tileprobe.base import frames
from tileprobe.pl import scalars
from tileprobe.pl.enums import ParamDirection
from tileprobe.pl.functions import Function, Program
from tileprobe.pl.runtime import arguments, dispatch, validation
from tileprobe.pl.runtime.lowering import Lowering, WrongPass
from tileprobe.pl.runtime.options import (
    BackendType,
    PassDumpLevel,
    RunConfig,
    backend_of,
    dump_level_of,
    platform_of,
    verification_level_of,
)
from tileprobe.pl.translate import entry
from tileprobe.pl.translate.entry import Argument, TensorType
from tileprobe.pl.values import Declared, Tensor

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
        dump_passes: object = False,
        dump_dir: str | os.PathLike[str] | None = None,
        verification_level: object = None,
        **options: Any,
    ) -> None:
        self.program, self.platform, self.backend_type = program, platform, backend_of(platform)
        self.function = function or program.entry()
        self.declared = dict(declared or entry.signature(self.function))
        if output_dir:
            IN_FOLDER[Path(output_dir).resolve()] = self
        self.options = options
        self.constants = dict(constants or {})
        self.is_950 = self.backend_type == BackendType.Ascend950
        self._folder, self._dump_dir = output_dir, dump_dir
        self._dump_level, self._verification = dump_level_of(dump_passes), verification_level_of(verification_level)
        self._dumped: Lowering | None = None
        self._lowerings = functools.lru_cache(_GRAPHS_KEPT)(self._translate)
        if (static := self.static_arguments()) is not None:
            self._dump_passes(self._lowering(static))  # What upstream refuses, it refuses now.

    @functools.cached_property
    def output_dir(self) -> Path:
        """It is made only once it is asked for."""
        folder = Path(self._folder or os.environ.get("PYPTO_PROG_BUILD_DIR", "build_output")).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        folder = folder if self._folder else Path(tempfile.mkdtemp(prefix=f"{self.program.name}_", dir=folder))
        IN_FOLDER[folder] = self
        return folder

    @functools.cached_property
    def _products(self) -> Path:
        """Where dumps go. A trial of `debug` runs in a scratch image, out of which an absolute path would lead."""
        if _route.route.is_trial and os.path.isabs(self._folder or os.environ.get("PYPTO_PROG_BUILD_DIR", "")):
            return Path(tempfile.mkdtemp(prefix="trial_", dir=".")).resolve()
        return self.output_dir

    @property
    def _passes_dump(self) -> Path:
        return Path(self._dump_dir) if self._dump_dir else self._products / "passes_dump"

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
            self.program,
            self._folder,
            platform=self.platform,
            function=self.program.functions[name],
            verification_level=self._verification,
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
        self.launch(values, config.enable_dump_args if config else 0)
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
        everything = values | outputs | self.constants
        return [everything[name] for name in self.declared], tuple(outputs.values())

    def static_arguments(self) -> tuple[Argument, ...] | None:
        """What it will be launched with, if nothing of that is left open."""
        found: list[Argument] = []
        for name, each in self.declared.items():
            if name in self.constants:
                found.append(self.constants[name])
            elif each.kind is Tensor and each.dtype and each.shape and all(isinstance(n, int) for n in each.shape):
                found.append(TensorType(each.dtype, tuple(each.shape)))
            else:
                return None
        return tuple(found)

    def graph(self, given: Sequence[Argument]) -> "_core.ir.Graph":
        """Before any pass."""
        return self._lowering(given).frontend

    def lowering_of(self, graph: "_core.ir.Graph") -> Lowering:
        return Lowering(graph, self.is_950, self._verification)

    def launch(self, values: Sequence[Any], dump_args: int = 0) -> None:
        """One for each parameter. Further tensors receive what the kernel returns."""
        given, tensors, dtypes = self._arguments(values)
        if self._dump_level != PassDumpLevel.NONE:
            self._dump_passes(self._dumped or self._lowering(given))
            if self._dumped is self._lowering(given):
                self._dumped.keep_inputs(tensors, dtypes)
        graph = self._lowering(given, lists_arguments=dump_args > 0).graph_for(tensors, dtypes)
        file, line = frames.location_of_call(sys._getframe()) or ("", 0)
        flush_output()
        if dump_args:
            _stream.submit(self._launch_with_dump, graph, tensors, file, line, dtypes, int(dump_args))
        else:
            _stream.submit(_core.launch_graph, graph, tensors, file, line, dtypes)

    def validate_ir(
        self, tensors: Mapping[str, Any], expected: Mapping[str, Any], *, rtol: float = 5e-2, atol: float = 5e-2
    ) -> None:
        """Runs each dump on copies of `tensors`, and raises AssertionError at the first that misses `expected`."""
        if self._dump_level == PassDumpLevel.NONE:
            raise FileNotFoundError(f"`{self.program.name}` has no passes_dump/: compile it with dump_passes=True")
        validation.require_sound(tensors, expected, rtol, atol)
        everything = {**tensors, **self.constants}
        if missing := [name for name in self.declared if name not in everything]:
            raise ValueError(f"`{self.function.name}` needs {', '.join(missing)}, which `tensors` lacks")
        given, inputs, dtypes = self._arguments([everything[name] for name in self.declared])
        self._dump_passes(lowering := self._lowering(given))
        lowering.keep_inputs(inputs, dtypes)
        # A launch of a wrong stage would be diagnosed, and its fault laid on the kernel's lines.
        if _core.driver.is_diagnosed() and (report := lowering.verify(inputs, dtypes)).verdict == "bug":
            raise WrongPass(report.summary)
        validation.validate_pass_ir_codegen_results(self._passes_dump, tensors, expected, rtol=rtol, atol=atol)

    def _dump_passes(self, lowering: Lowering) -> None:
        if self._dump_level != PassDumpLevel.NONE and lowering is not self._dumped:
            lowering.dump(self._passes_dump, self._dump_level)
            self._dumped = lowering

    def _launch_with_dump(
        self, graph: "_core.ir.Graph", tensors: list[Any], file: str, line: int, dtypes: list[str], level: int
    ) -> None:
        """A launch that fails leaves what it had recorded."""
        recorder = _core.pl.ArgsRecorder(self._products / "dfx_outputs" / "args_dump", level)
        try:
            _core.launch_graph(graph, tensors, file, line, dtypes, [recorder], False)
        finally:
            write_kernel_config(self._products, recorder.finish())

    def _arguments(self, values: Sequence[Any]) -> tuple[list[Argument], list[Any], list[str]]:
        """What the graph is made for, and its tensors with their types."""
        declared = [*self.declared.items(), *[("the result", Declared(Tensor))] * (len(values) - len(self.declared))]
        given = []
        for (name, each), value in zip(declared, values, strict=True):
            given.append(arguments.argument_for(name, value, each))
            arguments.require_shape(name, given[-1], each)
        pairs = zip(values, given, strict=True)
        tensors = [arguments.launchable(value) for value, each in pairs if isinstance(each, TensorType)]
        dtypes = [scalars.core_name(each.dtype) for each in given if isinstance(each, TensorType)]
        return given, tensors, dtypes

    def _lowering(self, given: Sequence[Argument], lists_arguments: bool = False) -> Lowering:
        # 1 and 1.0 are equal, and so are 0.0 and -0.0.
        return self._lowerings(tuple(given), lists_arguments, repr(tuple(given)), tuple(_route.pl_passes))

    def _translate(self, given: tuple[Argument, ...], lists_arguments: bool, *_: object) -> Lowering:
        return self.lowering_of(entry.translate(self.function, given, self.is_950, lists_arguments=lists_arguments))

    def _lacks(self, name: str, values: Mapping[str, Any]) -> bool:
        return name not in values and name not in self.constants

    def _names_for(self, count: int) -> list[str]:
        outputs = {self.param_names[place] for place in self.output_indices}
        for left_out in (set(), outputs, set(self.constants), outputs | set(self.constants)):
            if len(names := [name for name in self.declared if name not in left_out]) == count:
                return names
        inputs = f", or {len(self.declared) - len(outputs)} without its outputs" if outputs else ""
        raise TypeError(
            f"`{self.function.name}` expects {len(self.declared)} arguments ({', '.join(self.declared)}){inputs}, "
            f"and is given {count}"
        )


class LoweredProgram(Program):
    """The functions as they were written. `torch_codegen` takes it for the graph after the passes."""

    def __init__(self, compiled: CompiledProgram) -> None:
        self.name, self.functions, self.compiled = compiled.program.name, compiled.program.functions, compiled


def write_kernel_config(folder: Path, names: Iterable[str]) -> None:
    """It names each `func_id`."""
    kernels = [{"func_id": number, "name": name} for number, name in enumerate(names)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernel_config.py").write_text(f"KERNELS = {json.dumps(kernels)}\n", encoding="utf-8")


def compile(
    program: Program | Function,
    output_dir: str | os.PathLike[str] | None = None,
    strategy: object = None,
    dump_passes: object = True,
    backend_type: BackendType = BackendType.Ascend910B,
    skip_ptoas: bool = False,
    verification_level: object = None,
    *,
    platform: str | None = None,
    **options: Any,
) -> CompiledProgram:
    if isinstance(program, Function):
        program = Program([program], program.name)
    if not isinstance(program, Program):
        raise TypeError(f"a class marked with pl.program is needed, and this is {type(program).__name__}")
    platform = platform or platform_of(backend_type)
    return CompiledProgram(
        program,
        output_dir,
        platform=platform,
        dump_passes=dump_passes,
        verification_level=verification_level,
        **options,
    )


def options_of(config: RunConfig) -> dict[str, Any]:
    """Those that compiling takes."""
    return {"output_dir": config.save_kernels_dir, "platform": config.platform, "dump_passes": config.dump_passes}


def run(program: Program, *tensors: Any, config: RunConfig | None = None) -> CompiledProgram:
    config = config or RunConfig()
    compiled = compile(program, **options_of(config))
    if tensors and not config.codegen_only:
        compiled(*tensors, config=config)
    return compiled
