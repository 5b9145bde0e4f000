"""Elementwise ops, reductions and products. A rule has the parameters of the op's schema."""

import math
from typing import Any

import numpy
import torch

from tileprobe._core import tape
from tileprobe.runner.taping import formulas as f
from tileprobe.runner.taping.pytorch.call import Call, Recorder, fused, inner_type, plain
from tileprobe.runner.taping.steps import (
    Axes,
    Operand,
    Rule,
    Term,
    absolute,
    at_most,
    equal,
    exp,
    flat,
    fold,
    greater,
    ids_of,
    log1p,
    minimum,
    select,
    sqrt,
    step,
    tanh,
    total,
    unequal,
)


def _times(x: Operand, factor: float) -> Operand:
    return x if factor == 1 else tape.apply("mul", x, factor)


def _summing(name: str, is_reversed: bool = False) -> Recorder:
    """`a + alpha * b`, and its kin."""

    def rule(a: Operand, b: Operand, alpha: float = 1) -> Term:
        a, b = (b, a) if is_reversed else (a, b)
        return tape.apply(name, a, _times(b, alpha))

    def record(call: Call) -> Any:
        if len(call.arguments) > 2 or "alpha" in call.keywords:
            return fused(rule)(call)
        tape.work_in(call.dtype)  # Unlike a factor, a number that is added is rounded to 16 bits first.
        return call.apply(rule)

    return record


def _divide(call: Call) -> Any:
    mode = call.keywords.get("rounding_mode")
    if mode == "trunc" and call.dtype.is_floating_point:
        return plain(lambda a, b, **_: tape.apply("trunc", a / b))(call)
    return plain(lambda a, b, **_: tape.apply("floor_div" if mode == "floor" else "div", a, b))(call)


def _round(x: Term, decimals: int = 0) -> Term:
    return tape.apply("round", x * 10.0**decimals) / 10.0**decimals if decimals else tape.apply("round", x)


def _without_nan(call: Call) -> Any:
    largest = torch.finfo(call.dtype).max if call.dtype.is_floating_point else 0

    def rule(x: Term, nan: float | None = None, high: float | None = None, low: float | None = None) -> Term:
        return f.without_nan(x, nan or 0, largest if high is None else high, -largest if low is None else low)

    return plain(rule)(call)


def _elu(x: Term, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Term:
    return select(greater(x, 0), _times(x, scale), _times(tape.apply("expm1", _times(x, input_scale)), alpha * scale))


def _glu(x: Term, dim: int = -1) -> Term:
    value, gate = (Term(half, x.dtype) for half in numpy.split(ids_of(x), 2, dim))
    return value * f.sigmoid(gate)


def _axes(dims: Axes) -> Axes:
    """An empty list stands for all."""
    return None if dims == [] else dims


def _folding(reduction: str) -> Rule:
    return lambda x, dims=None, keepdim=False: fold(reduction, x, _axes(dims))


def _spread(x: Term, dims: Axes = None, correction: float | None = None, keepdim: bool = False) -> tuple[Term, Term]:
    centre, _, variance = f.moments(x, _axes(dims), 1 if correction is None else correction)
    return variance, centre


def _deviation(*arguments: Any, **keywords: Any) -> tuple[Term, Term]:
    variance, centre = _spread(*arguments, **keywords)
    return sqrt(variance), centre


def _as_lines(x: Term) -> Term:
    return x if x.shape else flat(x)


def _place_of_best(is_largest: bool) -> Rule:
    def rule(x: Term, dim: int | None = None, keepdim: bool = False) -> Term:
        return tape.rank(flat(x) if dim is None else _as_lines(x), dim or 0, 1, is_largest, True)

    return rule


def _best(reduction: str) -> Rule:
    return lambda x, dim, keepdim=False: (fold(reduction, x, dim), _place_of_best(reduction == "max")(x, dim))


def top(x: Term, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> list[Term]:
    return [tape.rank(_as_lines(x), dim, k, largest, gives_places) for gives_places in (False, True)]


def _sort(x: Term, dim: int = -1, descending: bool = False, stable: bool = False) -> list[Term]:
    return top(x, _as_lines(x).shape[dim], dim, descending)


def _scanning(reduction: str) -> Recorder:
    def record(call: Call) -> Any:
        accumulator = torch.float64 if call.dtype == torch.float32 else inner_type(call.dtype)
        return plain(lambda x, dim: tape.scan(reduction, _as_lines(x), dim, accumulator))(call)

    return record


def _add_product(addend: Term, a: Term, b: Term, beta: float = 1, alpha: float = 1) -> Operand:
    product = f.matrix_product(a, b)
    scaled = _times(flat(product) if len(b.shape) == 1 else product, alpha)
    return tape.apply("add", scaled, _times(addend, beta)) if beta else scaled


PLAIN: dict[str, Rule] = {
    **f.ELEMENTWISE,
    **f.same_steps("""
        abs neg mul rsqrt relu asin acos atan asinh acosh atanh atan2 lt le gt ge eq ne sgn=sign clamp_min=max
        clamp_max=min max.other=max min.other=min where=select bitwise_left_shift=shift_left __lshift__=shift_left
        bitwise_right_shift=shift_right __rshift__=shift_right
    """),
    "bitwise_not": f.inverted,
    "round": _round,
    "frac": lambda x: x - tape.apply("trunc", x),
    "clamp": f.clamp,
    "hardtanh": lambda x, low=-1, high=1: f.clamp(x, low, high),
    "leaky_relu": lambda x, slope=0.01: tape.apply("leaky_relu", x, slope),
    "_prelu_kernel": step("leaky_relu"),
    "threshold": lambda x, threshold, value: select(at_most(x, threshold), value, x),
    "masked_fill": lambda x, mask, value: select(mask, value, x),
    "isposinf": lambda x: equal(x, math.inf),
    "isneginf": lambda x: equal(x, -math.inf),
    **{name: _folding(name.removeprefix("a")) for name in ("sum", "prod", "amax", "amin", "max", "min")},
    **{f"{name}.{form}": _best(name) for name in ("max", "min") for form in ("dim", f"dim_{name}")},
    "aminmax": lambda x, dim=None, keepdim=False: (fold("min", x, dim), fold("max", x, dim)),
    "nansum": lambda x, dims=None, keepdim=False: total(select(unequal(x, x), 0, x), _axes(dims)),
    "count_nonzero": lambda x, dims=None: total(f.truth(x), _axes(dims)),
    "any": lambda x, dims=None, keepdim=False: fold("max", f.truth(x), dims),
    "all": lambda x, dims=None, keepdim=False: fold("min", f.truth(x), dims),
    "argmax": _place_of_best(True),
    "argmin": _place_of_best(False),
    "sort": _sort,
    **dict.fromkeys(("mm", "bmm", "mv", "dot", "vdot", "_int_mm"), f.matrix_product),
}

FUSED: dict[str, Rule] = {
    "pow": f.power,
    "isinf": PLAIN["isinf"],
    "logaddexp": f.log_add_exp,
    "sigmoid": f.sigmoid,
    "silu": lambda x: x * f.sigmoid(x),
    "gelu": f.gelu,
    "softplus": f.softplus,
    "mish": lambda x: x * tanh(log1p(exp(x))),
    "elu": _elu,
    "celu": lambda x, alpha=1: _elu(x, alpha, 1, 1 / alpha),
    "glu": _glu,
    "xlogy": f.x_log_y,
    "hardsigmoid": lambda x: f.clamp(x + 3, 0, 6) / 6,
    "hardswish": lambda x: x * f.clamp(x + 3, 0, 6) / 6,
    "log_sigmoid_forward": lambda x: minimum(x, 0) - log1p(exp(-absolute(x))),
    "lerp": lambda start, end, weight: start + weight * (end - start),
    "addcmul": lambda x, a, b, value=1: x + _times(a * b, value),
    "addcdiv": lambda x, a, b, value=1: x + _times(a / b, value),
    "mean": lambda x, dims=None, keepdim=False: f.mean(x, _axes(dims)),
    **dict.fromkeys(("var", "var_mean"), _spread),
    **dict.fromkeys(("std", "std_mean"), _deviation),
    "linalg_vector_norm": lambda x, order=2, dims=None, keepdim=False: f.norm(x, order, _axes(dims)),
    "logsumexp": lambda x, dims, keepdim=False: f.log_sum_exp(x, _axes(dims)),
    **dict.fromkeys(("_softmax", "_safe_softmax"), lambda x, dim, _=None: f.softmax(x, dim)),
    "_log_softmax": lambda x, dim, _: f.log_softmax(x, dim),
    **dict.fromkeys(("addmm", "baddbmm", "addmv"), _add_product),
}

SPECIAL: dict[str, Recorder] = {
    "add": _summing("add"),
    "sub": _summing("sub"),
    "rsub": _summing("sub", is_reversed=True),
    "div": _divide,
    "nan_to_num": _without_nan,
    "cumsum": _scanning("sum"),
    "cumprod": _scanning("prod"),
}
