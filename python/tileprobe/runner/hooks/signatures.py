"""The comparisons of NumPy and PyTorch, one row each: how a call is read, and how it answers."""

import enum
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Answer(enum.Enum):
    RAISES = enum.auto()
    BOOL = enum.auto()
    MASK = enum.auto()


class Shapes(enum.Enum):
    EQUAL = enum.auto()
    EQUAL_OR_SCALAR = enum.auto()
    BROADCAST = enum.auto()


class Call(NamedTuple):
    actual: Any
    golden: Any
    rtol: float | None  # None takes it from the element type.
    atol: float | None
    equal_nan: bool


class Comparison(NamedTuple):
    read: Callable[..., Call]  # Has the signature of the real function.
    answer: Answer
    shapes: Shapes
    nested: bool = False  # Pairs the members of lists and dicts.
    defaults: Mapping[str, tuple[float, float]] = {}  # (rtol, atol) by element type; exact for the others.


def _numpy_close(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Call:
    return Call(a, b, rtol, atol, equal_nan)


def _numpy_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Call:
    return Call(a1, a2, 0, 0, equal_nan)


def _numpy_assert_close(
    actual: Any, desired: Any, rtol: float = 1e-7, atol: float = 0, equal_nan: bool = True, *_: Any, **__: Any
) -> Call:
    return Call(actual, desired, rtol, atol, equal_nan)


def _numpy_assert_equal(actual: Any, desired: Any, *_: Any, **__: Any) -> Call:
    return Call(actual, desired, 0, 0, True)


def _numpy_decimals(default: int) -> Callable[..., Call]:
    def read(actual: Any, desired: Any, decimal: int = default, *_: Any, **__: Any) -> Call:
        return Call(actual, desired, 0, 1.5 * 10.0**-decimal, True)

    return read


def _torch_close(input: Any, other: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Call:
    return Call(input, other, rtol, atol, equal_nan)


def _torch_equal(input: Any, other: Any) -> Call:
    return Call(input, other, 0, 0, False)


def _torch_assert(nan_default: bool) -> Callable[..., Call]:
    def read(
        actual: Any,
        expected: Any,
        rtol: float | None = None,
        atol: float | None = None,
        equal_nan: bool = nan_default,
        *_: Any,
        **__: Any,
    ) -> Call:
        return Call(actual, expected, rtol, atol, equal_nan)

    return read


_ASSERT_CLOSE = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    "float32": (1.3e-6, 1e-5),
    "float64": (1e-7, 1e-7),
}
_ASSERT_ALLCLOSE = {"float16": (1e-3, 1e-3), "float32": (1e-4, 1e-5), "float64": (1e-5, 1e-8)}

_TORCH = {
    "allclose": Comparison(_torch_close, Answer.BOOL, Shapes.BROADCAST),
    "isclose": Comparison(_torch_close, Answer.MASK, Shapes.BROADCAST),
    "equal": Comparison(_torch_equal, Answer.BOOL, Shapes.EQUAL),
}

COMPARISONS = {
    "numpy:allclose": Comparison(_numpy_close, Answer.BOOL, Shapes.BROADCAST),
    "numpy:isclose": Comparison(_numpy_close, Answer.MASK, Shapes.BROADCAST),
    "numpy:array_equal": Comparison(_numpy_equal, Answer.BOOL, Shapes.EQUAL),
    "numpy.testing:assert_allclose": Comparison(_numpy_assert_close, Answer.RAISES, Shapes.EQUAL_OR_SCALAR),
    "numpy.testing:assert_array_equal": Comparison(_numpy_assert_equal, Answer.RAISES, Shapes.EQUAL_OR_SCALAR),
    "numpy.testing:assert_equal": Comparison(_numpy_assert_equal, Answer.RAISES, Shapes.EQUAL_OR_SCALAR, nested=True),
    "numpy.testing:assert_array_almost_equal": Comparison(_numpy_decimals(6), Answer.RAISES, Shapes.EQUAL_OR_SCALAR),
    "numpy.testing:assert_almost_equal": Comparison(_numpy_decimals(7), Answer.RAISES, Shapes.EQUAL_OR_SCALAR),
    "torch.testing:assert_close": Comparison(
        _torch_assert(False), Answer.RAISES, Shapes.EQUAL, nested=True, defaults=_ASSERT_CLOSE
    ),
    "torch.testing:assert_allclose": Comparison(
        _torch_assert(True), Answer.RAISES, Shapes.EQUAL, defaults=_ASSERT_ALLCLOSE
    ),
    **{f"torch:{owner}{name}": comparison for name, comparison in _TORCH.items() for owner in ("", "Tensor.")},
}
