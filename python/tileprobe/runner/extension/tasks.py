"""An agent task: a reference `Model` and a `ModelNew` with no test between them. This is that test."""

import ast
import copy
import importlib.util
import os
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.base.frames import Location
from tileprobe.runner import script
from tileprobe.runner.cases import Roll
from tileprobe.runner.recorder import Recorder
from tileprobe.runner.trial import Case
from tileprobe.runner.witness import Witness

__tracebackhide__ = True

_PREFERRED = ("reference.py", "model.py", "kernel.py", "model_new_ascendc.py")
_OUTLIER_FACTOR = 10


class Task(NamedTuple):
    reference: str
    candidate: str


class _Tolerance(NamedTuple):
    rtol: float
    atol: float
    outliers: float = 0.0  # The share of elements that may be off by up to _OUTLIER_FACTOR times as much.


# Each kind of task has a verifier of its own. Types that are not listed must match exactly.
_FOR_REFERENCE_PY = {
    "float64": _Tolerance(1.22e-4, 1e-5, 0.001),
    "float32": _Tolerance(1.22e-4, 1e-5, 0.001),
    "float16": _Tolerance(9.77e-4, 1e-3, 0.005),
    "bfloat16": _Tolerance(7.81e-3, 1e-2, 0.01),
}
_FOR_MODEL_PY = dict.fromkeys(_FOR_REFERENCE_PY, _Tolerance(1e-2, 1e-2)) | {"int8": _Tolerance(0, 1.5)}


def find(target: str) -> Task | None:
    """Given its folder, the folder of its sources, or one of its two files."""
    path = Path(target).absolute()
    if path.is_file() and (b"class Model" not in (text := script.read_source(target)) or b"__name__" in text):
        return None
    folder = path.parent if path.is_file() or path.name in ("ascendc_op", "kernel") else path
    files = sorted(folder.glob("*.py"), key=lambda file: (file != path, file.name not in _PREFERRED, file.name))
    defined = {str(file): _top_level_names(str(file)) for file in files}
    has_inputs = {"get_inputs", "get_input_groups"}.intersection
    reference = next((file for file, names in defined.items() if "Model" in names and has_inputs(names)), None)
    candidate = next((file for file, names in defined.items() if "ModelNew" in names), None)
    if not (reference and candidate) or (path.is_file() and str(path) not in (reference, candidate)):
        return None
    return None if path.is_file() and _runs_something(target) else Task(reference, candidate)


def run(task: Task, chosen: list[str], witness: Witness) -> int:
    """Gives the exit status. `chosen` has the numbers of the groups of inputs to run, if not all are."""
    sys.dont_write_bytecode = True
    try:
        return int(not _Verifier(task, witness).passes(chosen))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return script.ended_by(error, witness)


def _parse(file: str) -> list[ast.stmt]:
    try:
        return ast.parse(script.read_source(file)).body if os.path.isfile(file) else []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _top_level_names(file: str) -> set[str]:
    return {node.name for node in _parse(file) if isinstance(node, ast.ClassDef | ast.FunctionDef)}


def _runs_something(file: str) -> bool:
    """Whether it is a test itself."""
    statements = [node for node in _parse(file) if not isinstance(node, ast.ClassDef | ast.FunctionDef)]
    used = {node.id for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return any(
        name.startswith(("test", "Test")) or name in used & {"ModelNew", "main"} for name in _top_level_names(file)
    )


def _return_line(file: str, model: str) -> Location:
    classes = [node for node in _parse(file) if isinstance(node, ast.ClassDef) and node.name == model]
    forwards = [node for node in classes[-1].body if isinstance(node, ast.FunctionDef) and node.name == "forward"]
    returns = [node for forward in forwards for node in ast.walk(forward) if isinstance(node, ast.Return)]
    return frames.location(file, max(node.lineno for node in returns or forwards or classes))


def _import(file: str) -> types.ModuleType:
    name = Path(file).stem
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) == file:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class _Verifier:
    def __init__(self, task: Task, witness: Witness) -> None:
        self._task = task
        self._witness = witness
        self._tolerances = _FOR_MODEL_PY if os.path.basename(task.reference) == "model.py" else _FOR_REFERENCE_PY
        self._expects = _return_line(task.reference, "Model")
        self._returns = _return_line(task.candidate, "ModelNew")

    def passes(self, chosen: list[str]) -> bool:
        folder = os.path.dirname(self._task.reference)
        script.search_first(folder)
        # The agents work on a task under this name, or under its own.
        for name in ("current_task", os.path.basename(folder)):
            if name.isidentifier() and importlib.util.find_spec(name) is None:
                sys.modules[name] = types.ModuleType(name)
                sys.modules[name].__path__ = [folder]

        reference, candidate = _import(self._task.reference), _import(self._task.candidate)
        settings: list[Any] = getattr(candidate, "get_init_inputs", getattr(reference, "get_init_inputs", list))()
        models = [self._model(kind, settings) for kind in (reference.Model, candidate.ModelNew)]
        cases = reference.get_input_groups() if hasattr(reference, "get_input_groups") else [reference.get_inputs()]
        numbered = {str(number): inputs for number, inputs in enumerate(cases)}
        if unknown := next((word for word in chosen if word not in numbered), None):
            raise _core.InputError(
                f"the task's cases are numbered from 0 to {len(numbered) - 1}, and none is {unknown!r}"
            )
        roll = self._witness.roll or Roll((), lambda: 0)
        results = []
        for number in chosen or numbered:
            if roll.wants(key := f"{os.path.basename(self._task.candidate)}::ModelNew#{number}"):
                roll.begin()
                results.append(self._matches(models, numbered[number], f"case {number}: " * (len(numbered) > 1)))
                roll.end(Case(key, (), not results[-1], ()))
        print(f"ModelNew matches Model in {sum(results)} of {len(results)} case{'s' * (len(results) != 1)}")
        return all(results)

    def _matches(self, models: list[Any], inputs: Any, prefix: str) -> bool:
        import torch

        with torch.no_grad():
            golden, actual = (model(*_on_device(inputs)) for model in models)
        reasons = list(self._failures("the output of ModelNew", actual, golden))
        for reason in reasons:
            print(prefix + reason)
            self._witness.failed(prefix + reason, self._returns)
        return not reasons

    def _model(self, kind: Callable[..., Any], settings: list[Any]) -> Any:
        """Both draw the same random weights."""
        import torch

        torch.manual_seed(torch.initial_seed())
        return kind(*copy.deepcopy(settings)).to("npu").eval()

    def _failures(self, name: str, actual: Any, golden: Any) -> Iterator[str]:
        from tileprobe.runner.extension import outputs

        fault = None
        if frames.is_array(golden):
            fault = outputs.difference(name, actual, golden, self._expects, outputs.origin_of(actual) or self._returns)
            if not fault:
                yield from self._wrong_values(name, actual, golden)
        elif not isinstance(golden, tuple | list | Mapping):
            yield from [f"{name} is {actual!r}, not {golden!r}"] if frames.is_array(actual) or actual != golden else []
        elif (has := _structure(actual)) != (wanted := _structure(golden)):
            message = f"{name} is {has}, where the reference gives {wanted}"
            fault = outputs.mismatch(message, has, wanted, self._expects, self._returns)
        else:
            for key in golden if isinstance(golden, Mapping) else range(len(golden)):
                yield from self._failures(f"member {key!r} of {name}", actual[key], golden[key])
        if fault:
            if self._witness.diagnoses:
                _core.extension.report(fault)
            yield fault.message

    def _wrong_values(self, name: str, actual: Any, golden: Any) -> Iterator[str]:
        rtol, atol, outliers = self._tolerances.get(str(golden.dtype).removeprefix("torch."), _Tolerance(0, 0))
        wrong = _mismatches(actual, golden, rtol, atol)
        passed = not wrong or (
            wrong <= outliers * golden.numel()
            and not _mismatches(actual, golden, _OUTLIER_FACTOR * rtol, _OUTLIER_FACTOR * atol)
        )
        if isinstance(self._witness, Recorder):
            self._witness.observe(actual, golden, (rtol, atol, True), passed, self._returns)
        if not passed:
            yield f"{wrong} of {golden.numel()} elements of {name} differ by more than rtol={rtol:g}, atol={atol:g}"


def _mismatches(actual: Any, golden: Any, rtol: float, atol: float) -> int:
    from tileprobe.comparison import compare

    return int(compare(actual, golden, rtol, atol).mismatches)


def _structure(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"a dict of {', '.join(sorted(map(repr, value)))}"
    if isinstance(value, tuple | list):
        return f"{len(value)} values"
    return "a tensor" if frames.is_array(value) else f"a {type(value).__name__}"


def _on_device(inputs: Any) -> Any:
    """A copy, since a model may change its inputs."""
    import torch

    return torch.utils._pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.to("npu", copy=True), inputs)
