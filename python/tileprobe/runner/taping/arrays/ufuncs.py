"""Operators, and the ufuncs of NumPy and SciPy."""

from typing import Any

import numpy

from tileprobe._core import tape
from tileprobe.runner.taping import formulas as f
from tileprobe.runner.taping.arrays import tracing
from tileprobe.runner.taping.arrays.tracing import give, give_opaque, operand_of, plain, traced
from tileprobe.runner.taping.steps import (
    Operand,
    Rule,
    Term,
    UnrecordableError,
    absolute,
    attempt,
    axes_of,
    less,
    log,
    on_axis,
    positions_in,
    select,
    total,
)

__tracebackhide__ = True

RULES: dict[str, Rule] = {
    **f.ELEMENTWISE,
    **f.same_steps("""
        subtract=sub multiply=mul divide=div true_divide=div negative=neg absolute=abs fabs=abs rint=round
        arcsin=asin arccos=acos arctan=atan arcsinh=asinh arccosh=acosh arctanh=atanh arctan2=atan2
        less=lt less_equal=le greater=gt greater_equal=ge equal=eq not_equal=ne
        left_shift=shift_left right_shift=shift_right
    """),
    **dict.fromkeys(("positive", "conjugate"), lambda x: x),
    **dict.fromkeys(("power", "float_power"), f.power),
    "invert": f.inverted,
    "clip": f.clamp,
    "isfinite": lambda x: less(absolute(x), numpy.inf),
    "matmul": f.matrix_product,
    "vecdot": lambda a, b: total(a * b, -1),
    "expit": f.sigmoid,
    "logit": lambda x: log(x / (1 - x)),
    "xlogy": f.x_log_y,
}
_REDUCTIONS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
_TRUTHS = {"logical_or": "max", "logical_and": "min"}


def _reduction(name: str) -> str:
    if name not in _REDUCTIONS:
        raise UnrecordableError
    return _REDUCTIONS[name]


def _call(name: str, inputs: Any, operands: list[Any], keywords: dict[str, Any]) -> Any:
    if name not in RULES or "axes" in keywords or "axis" in keywords:
        raise UnrecordableError
    return RULES[name](*operands)


def _outer(name: str, inputs: Any, operands: list[Any], keywords: dict[str, Any]) -> Any:
    a, b = operands
    return _call(name, inputs, [on_axis(a, 0, len(a.shape) + len(b.shape)), b], keywords)


def _reduce(name: str, inputs: Any, operands: list[Any], keywords: dict[str, Any]) -> Term:
    (x,), array = operands, numpy.asarray(inputs[0])
    axes = axes_of(x, keywords.get("axis", 0))
    if keywords.get("where", True) is not True:
        raise UnrecordableError
    if name in _TRUTHS:
        return tape.reduce(_TRUTHS[name], f.truth(x), axes)
    if name == "logaddexp" and "initial" not in keywords:
        return f.log_sum_exp(x, axes)
    # NumPy sums in pairs only along the axis that is contiguous, and only its own types.
    innermost = min(range(array.ndim), key=lambda axis: (array.shape[axis] == 1, abs(array.strides[axis])), default=0)
    is_serial = innermost not in axes or numpy.dtype(keywords.get("dtype") or array.dtype).kind == "V"
    folded = tape.reduce(_reduction(name), x, axes, is_serial)
    initial = keywords.get("initial")
    return RULES[name](folded, operand_of(initial)) if isinstance(initial, int | float | numpy.generic) else folded


def _accumulate(name: str, inputs: Any, operands: list[Any], keywords: dict[str, Any]) -> Term:
    return tape.scan(_reduction(name), operands[0], keywords.get("axis", 0))


_METHODS = {"__call__": _call, "outer": _outer, "reduce": _reduce, "accumulate": _accumulate}


def _at(ufunc: Any, target: Any, key: Any, *values: Any) -> None:
    def describe() -> Term:
        reduction = _reduction(ufunc.__name__)
        positions = numpy.asarray(positions_in(target.shape)[plain(key)])
        tape.work_in(target.dtype)
        given = tracing.term_of(values[0]).broadcast(positions.shape)
        return tape.scatter(tape.read(target), positions, given, reduction)

    term = attempt(describe)
    ufunc.at(plain(target), plain(key), *plain(values))
    if term:
        attempt(lambda: tape.write(target, term))


def _record(ufunc: Any, method: str, inputs: Any, operands: list[Operand], keywords: Any, result: Any) -> Any:
    name = ufunc.__name__.removesuffix(" (vectorized)")
    if name != ufunc.__name__ and isinstance(result, numpy.ndarray):  # Objects, which are known again by content.
        attempt(lambda: _record_floats(name, operands, result))
        return result
    try:
        if method not in _METHODS or ufunc.nout != 1 or not tracing.is_supported(result.dtype):
            raise UnrecordableError
        compared = numpy.result_type(*map(_as_typed, inputs)) if result.dtype == bool else None
        tape.work_in(result.dtype, compared)
        term = _METHODS[method](name, inputs, operands, keywords)
    except UnrecordableError:
        terms = [operand for operand in operands if isinstance(operand, Term)]
        return give_opaque(result, terms, method == "__call__" and ufunc.signature is None)
    if keywords["kept"]:
        mask, before = keywords["kept"]
        term = select(mask, term, before)
    return give(result, term)


def _as_typed(value: Any) -> Any:
    return numpy.asarray(value) if isinstance(value, list | tuple) else value


def _record_floats(name: str, operands: list[Operand], objects: Any) -> None:
    if name in f.OF_MATH:
        tape.work_in("fp64")
        tape.write(objects.astype(float), f.OF_MATH[name](*operands))


def array_ufunc(_: Any, ufunc: Any, method: str, /, *inputs: Any, **keywords: Any) -> Any:
    given, options = plain(inputs), plain(keywords)
    if not tape.begin(_call_name(ufunc, method)):
        result = getattr(ufunc, method)(*given, **options)
    elif method == "at":
        return _at(ufunc, *inputs)
    else:
        operands = attempt(lambda: [operand_of(value) for value in inputs])
        is_masked = method == "__call__" and options.get("where", True) is not True and "out" in options
        kept = attempt(lambda: [tracing.term_of(options["where"]), tape.read(*options["out"])]) if is_masked else None
        result = getattr(ufunc, method)(*given, **options)
        if operands and getattr(result, "size", 1):
            result = attempt(lambda: _record(ufunc, method, given, operands, options | {"kept": kept}, result), result)
        result = traced(result)
    outputs = keywords.get("out", ())
    if len(outputs) > 1:
        return tuple(own if output is None else output for output, own in zip(outputs, result, strict=True))
    return outputs[0] if outputs else result


def _call_name(ufunc: Any, method: str) -> str:
    name: str = ufunc.__name__
    if method in ("reduce", "accumulate") and name in _REDUCTIONS:
        return _REDUCTIONS[name] if method == "reduce" else f"cum{_REDUCTIONS[name]}"
    return name
