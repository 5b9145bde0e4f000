"""The methods of a traced array that do not end in a ufunc."""

import functools
from typing import Any

import numpy

from tileprobe._core import tape
from tileprobe.runner.taping.arrays import functions, tracing, ufuncs
from tileprobe.runner.taping.arrays.tracing import TracedArray, give, plain, term_of, traced
from tileprobe.runner.taping.steps import Rule, Term, attempt, ids_of, on_axis, positions_in

__tracebackhide__ = True

_BASIC = (int, slice, numpy.integer, type(None), type(...))


def _parts(key: Any) -> tuple[Any, ...]:
    return key if type(key) is tuple else (key,)


def _is_basic(key: Any) -> bool:
    """Whether it gives a view, or one element."""
    return all(isinstance(part, _BASIC) and type(part) is not bool for part in _parts(key))


def _view(array: Any, key: Any) -> Any:
    parts = _parts(key)
    return numpy.ndarray.__getitem__(array, parts if ... in parts else (*parts, ...))


def _gathered(array: Any, key: Any, result: Any) -> Term:
    term = tape.take(array, numpy.asarray(positions_in(array.shape)[plain(key)]), numpy.asarray(result))
    if isinstance(key, numpy.ndarray) and key.dtype != bool:
        return tape.apply("move", term, on_axis(term_of(key), 0, result.ndim))
    return term


def _get(self: Any, key: Any) -> Any:
    result = numpy.ndarray.__getitem__(self, key)
    is_basic = _is_basic(key)
    if (is_basic and type(result) is TracedArray) or not tracing.is_supported(self.dtype) or not tape.begin("index"):
        return result
    if is_basic:
        return attempt(lambda: give(result, tape.read(_view(self, key))), result)
    return attempt(lambda: give(result, _gathered(self, key, result)), result) if result.size else result


def _set(self: Any, key: Any, value: Any) -> None:
    term = None
    if tracing.is_supported(self.dtype) and tape.begin("assign"):
        term = attempt(lambda: term_of(value, is_data=True))
    numpy.ndarray.__setitem__(self, key, plain(value))
    if term is not None:
        attempt(lambda: _assigned(self, key, term))


def _assigned(array: Any, key: Any, term: Term) -> None:
    target = _view(array, key) if _is_basic(key) else numpy.asarray(positions_in(array.shape)[plain(key)])
    if not target.size or (target.size == 1 and not tracing.traces_numbers()):
        return
    term = term.reshaped(term.shape[max(0, len(term.shape) - target.ndim) :])
    if _is_basic(key):
        tape.write(target, term)
    else:
        tape.put(array, target, tape.cast(term, array.dtype).broadcast(target.shape))


def _copying(name: str, reorders: bool = False) -> Rule:
    real = getattr(numpy.ndarray, name)

    def method(self: Any, *arguments: Any, **keywords: Any) -> Any:
        result = real(self, *arguments, **keywords)
        is_copy = not numpy.may_share_memory(plain(self), plain(result)) and result.size
        if not (is_copy and all(tracing.is_supported(side.dtype) for side in (self, result)) and tape.begin(name)):
            return result

        def describe() -> Term:
            term = tape.read(self)
            if not reorders or not any(isinstance(given, str) for given in (*arguments, *keywords.values())):
                return term
            ids = numpy.empty_like(plain(self), numpy.int64)  # Some orders follow the layout.
            ids[...] = ids_of(term)
            return Term(real(ids, *arguments, **keywords), self.dtype)

        return attempt(lambda: give(result, describe()), result)

    return method


def _as_function(name: str) -> Rule:
    return lambda self, *arguments, **keywords: getattr(numpy, name)(self, *arguments, **keywords)


def _statistic(name: str) -> Rule:
    """NumPy finishes one number, or a mean of fp16, out of our sight. Those are worked out again, in sight."""
    real = getattr(numpy.ndarray, name)

    def method(self: Any, axis: Any = None, dtype: Any = None, out: Any = None, *rest: Any, **keywords: Any) -> Any:
        is_widened = name == "mean" and self.dtype == numpy.float16 and dtype is None
        is_array = keywords.get("keepdims") or (axis is not None and numpy.size(axis) < self.ndim)
        if (is_array and not is_widened) or out is not None or not self.size or not tracing.is_supported(self.dtype):
            return real(self, axis, dtype, out, *rest, **keywords)
        result = real(plain(self), axis, dtype, None, *rest, **plain(keywords))

        def describe() -> Term:
            ddof = rest[: 0 if name == "mean" else 1]
            shown = real(
                self, axis, numpy.float32 if is_widened else dtype, None, *ddof, **keywords | {"keepdims": True}
            )
            return term_of(shown)

        return attempt(lambda: give(result, describe()), result) if tape.begin(name) else result

    return method


def _scan(name: str) -> Rule:
    real = getattr(numpy.ndarray, name)
    return lambda self, axis=None, *arguments, **keywords: real(
        self.ravel() if axis is None else self, axis, *arguments, **keywords
    )


def _sort(self: Any, *arguments: Any, **keywords: Any) -> None:
    self[...] = numpy.sort(self, *arguments, **keywords)


def _fill(self: Any, value: Any) -> None:
    numpy.ndarray.fill(self, plain(value))
    if tracing.is_supported(self.dtype) and self.size and tape.begin("fill"):
        attempt(lambda: tape.write(self, term_of(value)))


def _item(self: Any, *place: Any) -> Any:
    number = plain(self).item(*place)
    if type(number) is float and not place and tape.begin("item"):
        return attempt(lambda: give(number, term_of(self)), number)
    return number


def _on_plain(name: str) -> Rule:
    return lambda self, *arguments: getattr(plain(self), name)(*arguments)


@functools.cache
def install() -> None:
    methods = {
        "__array_ufunc__": ufuncs.array_ufunc,
        "__array_function__": functions.array_function,
        "__getitem__": _get,
        "__setitem__": _set,
        "__float__": lambda self: float(_item(self) if self.shape == () else plain(self)),
        "nonzero": lambda self: traced(plain(self).nonzero()),
        "sort": _sort,
        "fill": _fill,
        "item": _item,
        **{name: _copying(name) for name in ("astype", "copy", "__copy__", "__deepcopy__")},
        **{name: _copying(name, reorders=True) for name in ("reshape", "ravel", "flatten")},
        **{name: _as_function(name) for name in ("take", "repeat", "dot", "argsort", "argmax", "argmin")},
        **{name: _statistic(name) for name in ("mean", "var", "std")},
        **{name: _scan(name) for name in ("cumsum", "cumprod")},
        **{name: _on_plain(name) for name in ("__repr__", "__str__", "__format__", "__reduce_ex__")},
    }
    for name, method in methods.items():
        setattr(TracedArray, name, method)
