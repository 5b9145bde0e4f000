"""The calls under upstream's `PTOTestCase` harness, which compiles into a folder and then runs that folder.

Programs and tensors stay in this process, under the folder's name. The folder gets only the files that the harness
looks for.
"""

import contextlib
import dataclasses
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tileprobe.pl.functions import Program
from tileprobe.pl.runtime import compiled as compiling
from tileprobe.pl.runtime.compiled import CompiledProgram
from tileprobe.pl.runtime.options import DfxOptions
from tileprobe.pl.runtime.options import RunConfig as RunConfig
from tileprobe.pl.values import Scalar
from tileprobe.pypto import absent

__tracebackhide__ = True

run = compiling.run

_DfxOpts = DfxOptions
_SWIMLANE_CLI_HELP = "Accepted, and without effect under tileprobe."
_SWIMLANE_FULL_LEVEL = _SWIMLANE_MAX_LEVEL = 4
_SHARED_FROM_BYTES = 128 << 20

_tensors: dict[Path, dict[str, Any]] = {}


@dataclasses.dataclass
class TensorSpec:
    name: str
    shape: list[int]
    dtype: Any
    init_value: Any = None
    is_output: bool = False

    def create_tensor(self) -> Any:
        import torch

        start = self.init_value
        if start is None or isinstance(start, int | float):
            return (
                torch.full(self.shape, start, dtype=self.dtype) if start else torch.zeros(self.shape, dtype=self.dtype)
            )
        if isinstance(start, torch.Tensor):
            return start.to(self.dtype)
        if not callable(start):
            raise TypeError(f"the init_value of `{self.name}` must be a number, a tensor or a function")
        if start in (torch.randn, torch.rand, torch.zeros, torch.ones):
            return start(self.shape, dtype=self.dtype)
        return torch.as_tensor(start(), dtype=self.dtype)


@dataclasses.dataclass
class ScalarSpec:
    name: str
    value: float
    ctype: str = "int64"


@dataclasses.dataclass
class RunResult:
    __test__ = False

    passed: bool
    test_name: str | None = None
    error: str | None = None
    execution_time: float | None = None
    profile: dict[str, Any] | None = None

    def __str__(self) -> str:
        return ": ".join(filter(None, ("PASS" if self.passed else "FAIL", self.test_name, self.error)))


def compile_program(
    program: Program, work_dir: str | os.PathLike[str], *, dump_passes: Any = False, **options: Any
) -> None:
    compiled = compiling.compile(program, work_dir, dump_passes=dump_passes, **options)
    folder = compiled.output_dir
    compiling.write_kernel_config(folder, compiled.program.functions)
    (folder / "orchestration").mkdir(exist_ok=True)
    (folder / "orchestration" / "main.cpp").write_text("// tileprobe simulates this program, and generates no code.\n")


def compile_and_assemble(
    work_dir: Path, platform: str, *_: Any, **__: Any
) -> tuple[CompiledProgram, str, dict[str, Any]]:
    compiled = _program_in(work_dir)
    return compiled.chip_callable, compiled.runtime_name, compiled.runtime_config


def execute_compiled(
    work_dir: str | os.PathLike[str], args: Sequence[Any], *, platform: str, dfx: DfxOptions | None = None, **_: Any
) -> None:
    compiled = _program_in(work_dir)
    compiled(*args, config=RunConfig(platform, **dataclasses.asdict(dfx or DfxOptions())))


def _program_in(work_dir: str | os.PathLike[str]) -> CompiledProgram:
    if (compiled := compiling.IN_FOLDER.get(Path(work_dir).resolve())) is None:
        raise absent.unsupported(f"running the folder {work_dir}, into which this process has compiled no program")
    return compiled


def _extract_compute_golden(golden_fn: object) -> str:
    """The harness calls it itself, and saves what it gives."""
    return ""


def _data_dir_has_files(data_dir: Path, tensor_specs: Sequence[TensorSpec]) -> bool:
    return all((data_dir / side).resolve() in _tensors for side in ("in", "out"))


def _materialize_tensors(tensor_specs: Sequence[TensorSpec]) -> dict[str, Any]:
    return {spec.name: spec.create_tensor() for spec in tensor_specs}


def _save_data_files(data_files: Mapping[str, Any], data_dir: Path) -> None:
    _tensors[data_dir.resolve()] = {name: _snapshot(tensor) for name, tensor in data_files.items()}


def _snapshot(tensor: Any) -> Any:
    """A large one shares its memory until either is written, where this PyTorch and this storage allow that."""
    if tensor.nbytes >= _SHARED_FROM_BYTES:
        with contextlib.suppress(AttributeError, RuntimeError):
            return tensor._lazy_clone().contiguous()
    return tensor.clone().contiguous()


def generate_golden_source(
    tensor_specs: Sequence[TensorSpec],
    golden_fn: object,
    rtol: float,
    atol: float,
    *,
    scalar_specs: Any = None,
    **_: Any,
) -> str:
    """JSON, which `_execute_on_device` reads back."""
    tensors = [[spec.name, list(spec.shape), str(spec.dtype).removeprefix("torch.")] for spec in tensor_specs]
    scalars = [spec.value for spec in scalar_specs or ()]
    return json.dumps({"tensors": tensors, "scalars": scalars, "rtol": rtol, "atol": atol}, default=int) + "\n"


def _execute_on_device(
    work_dir: Path, golden_path: Path, chip_callable: CompiledProgram, *_: Any, dfx: DfxOptions | None = None, **__: Any
) -> None:
    import torch

    compiling.IN_FOLDER.pop(Path(work_dir).resolve(), None)  # The harness is about to remove it.
    case = json.loads(golden_path.read_text(encoding="utf-8"))
    inputs, golden = (_tensors.pop((golden_path.parent / "data" / side).resolve(), {}) for side in ("in", "out"))
    tensors = {
        name: inputs[name] if name in inputs else torch.zeros(shape, dtype=getattr(torch, dtype))
        for name, shape, dtype in case["tensors"]
    }
    left = {False: list(tensors.values()), True: case["scalars"]}
    kinds = [declared.kind is Scalar for declared in chip_callable.declared.values()]
    if kinds.count(False) > len(left[False]) or kinds.count(True) != len(left[True]):
        raise TypeError(f"the test case's tensors and scalars do not match ({', '.join(chip_callable.declared)})")
    chip_callable.launch(
        [left[is_scalar].pop(0) for is_scalar in kinds] + left[False], dfx.enable_dump_args if dfx else 0
    )
    validate_golden({name: tensors[name] for name in golden}, golden, case["rtol"], case["atol"])


def validate_golden(
    outputs: Mapping[str, Any], golden: Mapping[str, Any], rtol: float = 1e-5, atol: float = 1e-5
) -> None:
    """A NaN in the golden accepts any value."""
    import torch

    for name, actual in outputs.items():
        expected = golden[name]
        if (is_free := expected.isnan()).any():  # Garbage there must not count as compared.
            actual, expected = (side.masked_fill(is_free, 0) for side in (actual, expected))
        if not torch.allclose(actual, expected, rtol=rtol, atol=atol):
            largest = (actual.double() - expected.double()).abs().max().item()
            raise AssertionError(f"the output `{name}` is up to {largest:g} from its golden (rtol={rtol}, atol={atol})")


def validate_persisted_outputs(work_dir: Path, rtol: float, atol: float) -> None:
    raise absent.unsupported("running a test case in another process (--execute-via-task-submit)")


__getattr__ = absent.refusing("pypto.runtime.runner")
