"""Ops that a library does in one go, in the steps of a textbook. A kernel's values are matched against these."""

import math

from tileprobe._core import tape
from tileprobe.runner.taping.steps import (
    Axes,
    Operand,
    Rule,
    Term,
    absolute,
    equal,
    erf,
    exp,
    extent,
    fold,
    greater,
    less,
    log,
    log1p,
    maximum,
    minimum,
    select,
    sqrt,
    step,
    tanh,
    total,
    unequal,
)

GELU_SCALE = math.sqrt(2 / math.pi)
GELU_CUBIC = 0.044715


def truth(x: Operand) -> Term:
    return x if isinstance(x, Term) and x.dtype == "bool" else unequal(x, 0)


def power(x: Operand, exponent: Operand) -> Term:
    if isinstance(x, Term) and not isinstance(exponent, Term) and exponent in _POWERS:
        return _POWERS[exponent](x)  # type: ignore[no-any-return]
    return tape.apply("pow", x, exponent)


_POWERS: dict[float, Rule] = {
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    0.5: sqrt,
    -0.5: step("rsqrt"),
    -1: step("reciprocal"),
}


def clamp(x: Term, low: Operand | None = None, high: Operand | None = None) -> Term:
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


def sigmoid(x: Term) -> Term:
    return 1 / (1 + exp(-x))


def softplus(x: Term, beta: float = 1, threshold: float = 20) -> Term:
    if beta == 1:
        return select(greater(x, threshold), x, log1p(exp(x)))
    scaled = x * beta
    return select(greater(scaled, threshold), x, log1p(exp(scaled)) / beta)


def gelu(x: Term, approximate: str = "none") -> Term:
    if approximate == "tanh":
        return 0.5 * x * (1 + tanh(GELU_SCALE * (x + GELU_CUBIC * (x * x * x))))
    return 0.5 * x * (1 + erf(x * math.sqrt(0.5)))


def log_add_exp(a: Operand, b: Operand) -> Term:
    return maximum(a, b) + log1p(exp(-absolute(tape.apply("sub", a, b))))


def x_log_y(x: Operand, y: Operand) -> Term:
    return select(equal(x, 0), 0, x * log(y))


def without_nan(x: Term, nan: float, largest: float, least: float) -> Term:
    finite = select(equal(x, math.inf), largest, select(equal(x, -math.inf), least, x))
    return select(unequal(x, x), nan, finite)


def mean(x: Term, axes: Axes = None) -> Term:
    return total(x, axes) / extent(x, axes)


def moments(x: Term, axes: Axes, correction: float = 0) -> tuple[Term, Term, Term]:
    """The mean, each element's distance from it, and the variance."""
    centre = mean(x, axes)
    centred = x - centre
    return centre, centred, total(centred * centred, axes) / (extent(x, axes) - correction)


def norm(x: Term, order: float, axes: Axes) -> Term:
    if order == 2:
        return sqrt(total(x * x, axes))
    if order == 0:
        return total(unequal(x, 0), axes)
    if math.isinf(order):
        return fold("max" if order > 0 else "min", absolute(x), axes)
    return total(absolute(x), axes) if order == 1 else power(total(power(absolute(x), order), axes), 1 / order)


def softmax(x: Term, axes: Axes) -> Term:
    raised = exp(x - fold("max", x, axes))
    return raised / total(raised, axes)


def log_softmax(x: Term, axes: Axes) -> Term:
    shifted = x - fold("max", x, axes)
    return shifted - log(total(exp(shifted), axes))


def log_sum_exp(x: Term, axes: Axes) -> Term:
    peak = fold("max", x, axes)
    return log(total(exp(x - peak), axes)) + peak


def matrix_product(a: Term, b: Term) -> Term:
    """A vector is a row on the left, and a column on the right."""
    return (a.reshaped([1, *a.shape]) if len(a.shape) == 1 else a) @ (
        b.reshaped([*b.shape, 1]) if len(b.shape) == 1 else b
    )


def same_steps(names: str) -> dict[str, Rule]:
    """A table from words such as "exp", or "negative=neg" where the library has another name for our step."""
    return {word.partition("=")[0]: step(word.rpartition("=")[2]) for word in names.split()}


# PyTorch, NumPy and `math` agree on these names.
ELEMENTWISE: dict[str, Rule] = same_steps("""
    add exp exp2 expm1 log log2 log10 log1p sqrt cbrt reciprocal sign copysign hypot fmod remainder gcd erf erfc
    sin cos tan sinh cosh tanh floor ceil trunc maximum=max minimum=min floor_divide=floor_div
    bitwise_and=bit_and bitwise_or=bit_or bitwise_xor=bit_xor
""") | {
    "square": lambda x: x * x,
    "signbit": lambda x: less(x, 0),
    "isnan": lambda x: unequal(x, x),
    "isinf": lambda x: equal(absolute(x), math.inf),
    "logical_not": lambda x: equal(x, 0),
    "logical_and": lambda a, b: minimum(truth(a), truth(b)),
    "logical_or": lambda a, b: maximum(truth(a), truth(b)),
    "logical_xor": lambda a, b: unequal(truth(a), truth(b)),
    "fmax": lambda a, b: select(unequal(a, a), b, select(less(a, b), b, a)),
    "fmin": lambda a, b: select(unequal(a, a), b, select(greater(a, b), b, a)),
    "logaddexp": log_add_exp,
    "deg2rad": lambda x: x * (math.pi / 180),
    "rad2deg": lambda x: x * (180 / math.pi),
}

OF_MATH: dict[str, Rule] = same_steps("exp expm1 log log2 log10 log1p sqrt erf erfc sin cos tan tanh atan pow fabs=abs")


def inverted(x: Term) -> Term:
    return equal(x, 0) if x.dtype == "bool" else tape.apply("bit_not", x)
