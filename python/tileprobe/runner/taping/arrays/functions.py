"""NumPy's functions. Most are written in ufuncs and indexing, and are recorded by those; here are the others."""

from typing import Any

import numpy

from tileprobe._core import tape
from tileprobe.runner.taping import formulas as f
from tileprobe.runner.taping.arrays import contraction, tracing
from tileprobe.runner.taping.arrays.tracing import give, give_opaque, operand_of, plain, term_of, traced
from tileprobe.runner.taping.steps import (
    Rule,
    Term,
    UnrecordableError,
    attempt,
    flat,
    id_of,
    ids_of,
    joined,
    on_axis,
    select,
)

__tracebackhide__ = True

# A rule takes the function, its result, and then its arguments.


def _rearranged(function: Any, result: Any, data: Any, *arguments: Any, **keywords: Any) -> Term:
    """NumPy shows where each element goes, when it runs the function on ids."""
    ids = numpy.asarray(function(ids_of(term_of(data)), *plain(arguments), **plain(keywords)))
    return Term(ids if ids.all() else numpy.where(ids, ids, id_of(0, result.dtype)), result.dtype)


def _joined(function: Any, result: Any, arrays: Any, axis: int | None = 0, **keywords: Any) -> Term:
    parts = [flat(term_of(part)) if axis is None else term_of(part) for part in arrays]
    return joined(parts, axis or 0, result.dtype, stacks=function.__name__ == "stack")


def _padded(function: Any, result: Any, data: Any, pad_width: Any, mode: str = "constant", **keywords: Any) -> Term:
    fill = keywords.pop("constant_values", 0)
    if keywords or numpy.ndim(fill) or mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise UnrecordableError
    options = {"constant_values": id_of(fill, result.dtype)} if mode == "constant" else {}
    return _rearranged(function, result, data, pad_width, mode, **options)


def _taken(function: Any, result: Any, data: Any, indices: Any, axis: int | None = None, **keywords: Any) -> Term:
    term = _rearranged(function, result, data, indices, axis, **keywords)
    index = term_of(indices)
    behind = 0 if axis is None else numpy.ndim(data) - 1 - axis % numpy.ndim(data)
    return tape.apply("move", term, on_axis(index, 0, len(index.shape) + behind))


def _where(_: Any, result: Any, *operands: Any) -> Term:
    if len(operands) != 3:
        raise UnrecordableError
    return select(*map(operand_of, operands))


def _ranking(gives_places: bool, best: str | None = None) -> Rule:
    def rule(_: Any, result: Any, a: Any, axis: int | None = None if best else -1, *rest: Any, **keywords: Any) -> Term:
        lines = flat(term_of(a)) if axis is None else term_of(a)
        return tape.rank(lines, axis or 0, 1 if best else lines.shape[axis or 0], best == "max", gives_places)

    return rule


def _dot(_: Any, result: Any, a: Any, b: Any) -> Term:
    left, right = term_of(a), term_of(b)
    if not (left.shape and right.shape):
        return left * right
    return contraction.tensordot(left, right, (-1, max(0, len(right.shape) - 2)))


def _norm(_: Any, result: Any, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Term:
    term = term_of(x)
    of_matrices = isinstance(axis, tuple) or (axis is None and len(term.shape) > 1)
    if of_matrices and ord not in (None, "fro"):
        raise UnrecordableError
    return f.norm(term, 2 if ord in (None, "fro") else ord, axis)


def _without_nan(
    _: Any, result: Any, x: Any, copy: bool = True, nan: float = 0, posinf: Any = None, neginf: Any = None
) -> Term:
    if not copy:
        raise UnrecordableError
    if result.dtype.kind != "f":  # NumPy leaves the others as they are, bfloat16 too.
        return term_of(x)
    largest = float(numpy.finfo(result.dtype).max)
    return f.without_nan(term_of(x), nan, largest if posinf is None else posinf, -largest if neginf is None else neginf)


RULES: dict[str, Rule] = {
    **dict.fromkeys(("tile", "repeat", "roll", "tril", "triu", "diag", "delete", "resize"), _rearranged),
    **dict.fromkeys(("concatenate", "stack"), _joined),
    "copy": lambda _, result, a, *rest, **keywords: term_of(a),
    "zeros_like": lambda *_, **__: 0,
    "ones_like": lambda *_, **__: 1,
    "full_like": lambda _, result, a, fill_value, *rest, **keywords: operand_of(fill_value),
    "pad": _padded,
    "take": _taken,
    "where": _where,
    "sort": _ranking(gives_places=False),
    "argsort": _ranking(gives_places=True),
    "argmax": _ranking(gives_places=True, best="max"),
    "argmin": _ranking(gives_places=True, best="min"),
    "dot": _dot,
    "vdot": lambda _, result, a, b: f.matrix_product(flat(term_of(a)), flat(term_of(b))),
    "inner": lambda _, result, a, b: contraction.tensordot(term_of(a), term_of(b), (-1, -1)),
    "outer": lambda _, result, a, b: on_axis(flat(term_of(a)), 0, 2) * flat(term_of(b)),
    "tensordot": lambda _, result, a, b, axes=2: contraction.tensordot(term_of(a), term_of(b), axes),
    "einsum": lambda _, result, text, *operands, **keywords: contraction.einsum(text, *map(term_of, operands)),
    "norm": _norm,
    "nan_to_num": _without_nan,
}
_INQUIRIES = {"result_type", "can_cast", "shape", "ndim", "size", "iscomplexobj", "may_share_memory", "shares_memory"}


def _by_rule(function: Any, result: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    if not isinstance(result, numpy.ndarray | numpy.generic) or not tracing.is_supported(result.dtype):
        raise UnrecordableError
    if not result.size:
        raise UnrecordableError
    tape.work_in(result.dtype)
    options = {name: value for name, value in keywords.items() if name != "out"}
    return give(result, RULES[function.__name__](function, result, *arguments, **options))


def _accounted_for(name: str, result: Any, operands: Any) -> Any:
    """What was not recorded on the way depends on all operands."""
    if type(result) in (tuple, list):
        return type(result)(_accounted_for(name, member, operands) for member in result)
    is_array = isinstance(result, numpy.ndarray) and tracing.is_supported(result.dtype)
    if is_array and (tape.knows(result) or any(numpy.may_share_memory(plain(result), plain(one)) for one in operands)):
        return traced(result)
    if not (is_array or isinstance(result, numpy.number)) or tracing.is_traced_number(result) or not tape.begin(name):
        return result
    return give_opaque(result, [term_of(operand) for operand in operands])


def _copy_to(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    tape.work_in(dst.dtype)
    term = attempt(lambda: operand_of(src) if where is True else select(term_of(where), operand_of(src), term_of(dst)))
    numpy.copyto(plain(dst), plain(src), casting, plain(where))
    if term is not None:
        attempt(lambda: tape.write(dst, term))


def array_function(_: Any, function: Any, types: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    name = function.__name__
    implementation = getattr(function, "_implementation", function)
    if name == "empty_like":  # It must own its memory, to be poisoned.
        return implementation(*arguments, **keywords)
    if name in _INQUIRIES or not tape.begin(name):
        return implementation(*plain(arguments), **plain(keywords))
    if name == "copyto" and tracing.arrays_in(arguments[:1]):
        return _copy_to(*arguments, **keywords)
    if name in RULES:
        result = implementation(*plain(arguments), **plain(keywords))
        recorded = attempt(lambda: _by_rule(function, result, arguments, keywords))
    else:
        result, recorded = implementation(*traced(arguments), **keywords), None
    if recorded is None:
        operands = tracing.arrays_in([*arguments, *keywords.values()])
        recorded = attempt(lambda: _accounted_for(name, result, operands), result)
    return recorded if keywords.get("out") is None else keywords["out"]
