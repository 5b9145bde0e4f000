"""Runs the dumps of a program's passes, and holds each against a golden."""

import math
import numbers
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tileprobe import _core
from tileprobe._build import flush_output
from tileprobe.base import frames
from tileprobe.pl import text
from tileprobe.pl.enums import DataType
from tileprobe.pl.functions import Program
from tileprobe.pl.runtime import arguments as given_arguments
from tileprobe.pl.translate import entry
from tileprobe.pl.values import Declared, Scalar, Tensor
from tileprobe.pypto.converter import is_torch

__tracebackhide__ = True

_SSA_SUFFIX = re.compile(r"__[a-z]+_v\d+$")


def validate_pass_ir_codegen_results(
    ir_dir: str | os.PathLike[str],
    tensors: Mapping[str, Any],
    expected: Mapping[str, Any],
    *,
    rtol: float = 5e-2,
    atol: float = 5e-2,
) -> None:
    """Runs each dump, ours or upstream's, on copies of `tensors`, and raises at the first that misses `expected`."""
    require_sound(tensors, expected, rtol, atol)
    earlier: tuple[bytes, dict[str, Any]] | None = None
    has_addresses = False
    for file in _dumps_in(Path(ir_dir)):
        print(f"{'=' * 20} {file.stem} {'=' * 20}")
        content = file.read_bytes()
        has_addresses |= b"tile.alloc(" in content
        if earlier is None or earlier[0] != content:
            earlier = content, _results(file, tensors)
        for name, golden in expected.items():
            _compare(file, name, earlier[1], golden, rtol, atol)
    if has_addresses:
        print(f"the tiles' addresses were not checked: `tileprobe bisect {file.parent}` finds two live tiles at one")


def require_sound(tensors: Mapping[str, Any], expected: Mapping[str, Any], rtol: float, atol: float) -> None:
    for what, given in (("tensors", tensors), ("expected", expected)):
        if not isinstance(given, Mapping):
            raise TypeError(f"`{what}` must be a dict of tensors by parameter name, and is {type(given).__name__}")
        for name, value in given.items():
            if not is_torch(value) and (what == "expected" or not isinstance(value, numbers.Real)):
                raise TypeError(f"{what}[{name!r}] must be a torch.Tensor, and is {type(value).__name__}")
    if not expected:
        raise ValueError("`expected` is empty, so nothing would be compared")
    for what, bound in (("rtol", rtol), ("atol", atol)):
        if not isinstance(bound, numbers.Real) or not 0 <= float(bound) < math.inf:
            raise ValueError(f"`{what}` must be a finite number from 0 up, and is {bound!r}")


def _dumps_in(path: Path) -> list[Path]:
    if not path.exists():
        raise FileNotFoundError(f"there is no {path}")
    files = [file for file in (path.iterdir() if path.is_dir() else [path]) if file.suffix in (".ir", ".py")]
    if not files:
        raise ValueError(f"{path} holds no dump: neither a .ir nor a .py file")
    return sorted(files, key=lambda file: (len(file.name.partition("_")[0]), file.name))


def _results(file: Path, tensors: Mapping[str, Any]) -> dict[str, Any]:
    copies = {name: value.clone().contiguous() if is_torch(value) else value for name, value in tensors.items()}
    try:
        graph = _graph_in(file, copies)
    except (_core.InputError, SyntaxError, UnicodeDecodeError) as error:
        raise ValueError(f"{file} cannot be read: {error}") from None
    parameters = _core.pl.parameters(graph)
    values = [_named(name, copies, file) for name, _, _ in parameters]
    for value, (name, dtype, shape) in zip(values, parameters, strict=True):
        kinds = [each for each in DataType if each.core == dtype]  # The graph holds FP4 as int4.
        is_float = is_torch(value) and value.is_floating_point()
        declared = Declared(Tensor, next((each for each in kinds if each.is_float() == is_float), kinds[0]), shape)
        given_arguments.require_shape(name, given_arguments.argument_for(name, value, declared), declared)
    flush_output()
    where = frames.location_of_call(sys._getframe()) or ("", 0)
    shaped = [value.view(*shape[:-1], -1) for value, (_, _, shape) in zip(values, parameters, strict=True)]
    _core.launch_graph(_core.padding.as_chosen(graph), shaped, *where, [dtype for _, dtype, _ in parameters])
    return copies


def _graph_in(file: Path, values: Mapping[str, Any]) -> "_core.ir.Graph":
    if file.suffix == ".ir":
        return _core.ir.Graph.from_text(file.read_text(encoding="utf-8-sig"))
    parsed = text.loads(file)
    function = parsed.entry() if isinstance(parsed, Program) else parsed
    given = []
    for name, declared in entry.signature(function).items():
        value = _named(name, values, file)
        value = value.item() if declared.kind is Scalar and is_torch(value) else value
        given.append(given_arguments.argument_for(name, value, declared))
    return entry.translate(function, given, checks_capacity=False)


def _named(parameter: str, values: Mapping[str, Any], file: Path) -> Any:
    for name in (parameter, _SSA_SUFFIX.sub("", parameter)):
        if name in values:
            return values[name]
    raise ValueError(f"{file} needs `{_SSA_SUFFIX.sub('', parameter)}`, and `tensors` has only {', '.join(values)}")


def _compare(file: Path, name: str, results: Mapping[str, Any], golden: Any, rtol: float, atol: float) -> None:
    import torch

    if name not in results:
        raise ValueError(f"`expected` has `{name}`, and `tensors` has only {', '.join(results)}")
    actual = results[name]
    if actual.shape != golden.shape:
        raise AssertionError(f"{file}: `{name}` has the shape {list(actual.shape)}, and not {list(golden.shape)}")
    if actual.dtype != golden.dtype or actual.element_size() == 1:
        actual, golden = actual.double(), golden.double()
    passes = bool(torch.allclose(actual, golden, rtol=rtol, atol=atol))
    errors = torch.where(actual == golden, 0, (actual.double() - golden.double()).abs())
    largest = errors.max().item() if errors.numel() else 0.0
    print(f"validate tensor: {name!r}, max_abs_diff: {largest:.6e}, pass: {passes}")
    if not passes:
        advice = (
            "no pass has run yet, so the fault is in the kernel or the golden: try `tileprobe debug`"
            if file.stem.endswith("_frontend")
            else f"`tileprobe bisect {file.parent}` names the first wrong statement"
        )
        raise AssertionError(
            f"{file}: `{name}` is up to {largest:.6e} from its golden (rtol={rtol}, atol={atol}); {advice}"
        )
