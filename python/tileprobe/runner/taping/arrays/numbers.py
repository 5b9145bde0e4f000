"""Single numbers that have come out of an array: NumPy's scalars, and Python's floats with `math`."""

import functools
import operator
from typing import Any

import numpy

from tileprobe._core import tape
from tileprobe.base import frames
from tileprobe.base.patching import Invocation, wrap
from tileprobe.runner.taping import formulas
from tileprobe.runner.taping.arrays import functions, tracing, ufuncs
from tileprobe.runner.taping.arrays.tracing import give, operand_of, plain, term_of
from tileprobe.runner.taping.steps import Rule, attempt

__tracebackhide__ = True

_UNARY = {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}
_BINARY = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide"},
    **{"mod": "remainder", "pow": "power", "lshift": "left_shift", "rshift": "right_shift"},
    **{"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"},
}
_NUMBERS = (int, float, numpy.generic)


def _recorded(name: str, rule: Rule, operands: tuple[Any, ...], result: Any) -> Any:
    dtype = "fp64" if type(result) is float else getattr(result, "dtype", None)
    if dtype is None or not (type(result) is float or tracing.is_supported(dtype)) or not tape.begin(name):
        return result

    def describe() -> Any:
        tape.work_in(dtype)
        return give(result, rule(*map(operand_of, operands)))

    return attempt(describe, result)


def _operator(method: str, ufunc: str, is_reflected: bool = False) -> Rule:
    compute, rule = getattr(operator, f"__{method}__"), ufuncs.RULES[ufunc]

    def operate(self: Any, *other: Any) -> Any:
        operands = (*other, self) if is_reflected else (self, *other)
        if other and isinstance(other[0], numpy.ndarray):
            return getattr(numpy, ufunc)(*operands)
        result = compute(*map(plain, operands))
        return _recorded(ufunc, rule, operands, result) if not other or isinstance(other[0], _NUMBERS) else result

    return operate


def _converted(name: str) -> Rule:
    def convert(self: Any, *arguments: Any, **keywords: Any) -> Any:
        return _recorded(name, lambda x: x, (self,), getattr(plain(self), name)(*arguments, **keywords))

    return convert


def _as_float(self: Any) -> float:
    """Python insists on a plain one, which can be known again only by its value."""
    number = float(plain(self))
    if tape.begin("float"):
        attempt(lambda: tape.give_number(self.term, number, self.term.dtype))
    return number


def _round(self: Any, digits: int | None = None) -> Any:
    result = round(plain(self), digits)
    return result if digits else _recorded("round", ufuncs.RULES["rint"], (self,), result)


def _of_math(call: Invocation) -> Any:
    result = call.proceed()
    name = call.real.__name__
    has_base = name == "log" and len(call.arguments) > 1
    if has_base or not any(map(tracing.is_traced_number, call.arguments)):
        return result
    return _recorded(name, formulas.OF_MATH[name], call.arguments, result)


def _vectorized(call: Invocation) -> Any:
    """NumPy has no `erf`, so references borrow the one of `math`."""
    function, *operands = call.arguments
    result = call.real(function, *plain(operands), **plain(call.keywords))
    name = getattr(function.pyfunc, "__name__", "vectorize")
    if not (tracing.arrays_in(result) and frames.acts_for_user(call.caller) and tape.begin(name)):
        return result

    def describe() -> Any:
        terms = [term_of(operand) for operand in operands]
        if getattr(function.pyfunc, "__module__", None) != "math" or name not in formulas.OF_MATH:
            return tracing.give_opaque(result, terms, function.signature is None and not function.excluded)
        tape.work_in(result.dtype)
        return give(result, formulas.OF_MATH[name](*terms))

    return attempt(describe, result)


@functools.cache
def install() -> None:
    tracing.SCALAR_METHODS.update(
        {
            **{f"__{method}__": _operator(method, ufunc) for method, ufunc in (_UNARY | _BINARY).items()},
            **{f"__r{method}__": _operator(method, ufunc, is_reflected=True) for method, ufunc in _BINARY.items()},
            **{name: _converted(name) for name in ("astype", "item", "copy")},
            "__array_ufunc__": ufuncs.array_ufunc,
            "__array_function__": functions.array_function,
            "__float__": _as_float,
            "__repr__": lambda self: repr(plain(self)),
            "__str__": lambda self: str(plain(self)),
            "__round__": _round,
            "__reduce_ex__": lambda self, _: (type(plain(self)), (plain(self),)),
        }
    )
    for name in formulas.OF_MATH:
        wrap(f"math:{name}", _of_math)
    wrap("numpy:vectorize.__call__", _vectorized)
