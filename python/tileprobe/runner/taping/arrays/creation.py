"""Every way in which a test gets an array gives it a traced one."""

import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy

from tileprobe._core import tape
from tileprobe.base import frames
from tileprobe.base.patching import Around, Invocation, on_import, wrap
from tileprobe.runner.taping.arrays import methods, numbers, tracing
from tileprobe.runner.taping.arrays.tracing import plain, term_of, traced
from tileprobe.runner.taping.steps import attempt

__tracebackhide__ = True

Note = Callable[[Any, Invocation], object]  # Puts a new array on the tape.


_thread = threading.local()


def _unseen(call: Invocation) -> Any:
    """NumPy's compiled code makes arrays of its own, and has no frame that would show whose they are."""
    outer, _thread.is_inside = getattr(_thread, "is_inside", False), True
    try:
        return call._replace(arguments=plain(call.arguments), keywords=plain(call.keywords)).proceed()
    finally:
        _thread.is_inside = outer


def _making(note: Note) -> Around:
    def around(call: Invocation) -> Any:
        if getattr(_thread, "is_inside", False) or not frames.acts_for_user(call.caller):
            return call.proceed()
        result = _unseen(call)
        if isinstance(result, numpy.ndarray) and tape.begin(call.real.__name__):
            if result.size and tracing.is_supported(result.dtype):
                attempt(lambda: note(result, call))
            result = traced(result)
        given = next(iter(call.arguments), call.keywords.get("out"))
        return given if _is_same_array(given, result) else result

    return around


def _is_same_array(given: Any, result: Any) -> bool:
    are_arrays = isinstance(given, tracing.TracedArray) and isinstance(result, numpy.ndarray)
    return are_arrays and given.dtype == result.dtype and given.__array_interface__ == result.__array_interface__


def _drawn(array: Any, _: Invocation) -> None:
    tape.source(array)


def _found(array: Any, _: Invocation) -> None:
    """It may have been on the tape before it went into a file or a buffer."""
    tape.read(array, False)


def _filled(array: Any, call: Invocation) -> None:
    value = call.arguments[1] if len(call.arguments) > 1 else call.keywords["fill_value"]
    tape.write(array, tracing.operand_of(value))


def _converted(array: Any, call: Invocation) -> None:
    given = call.arguments[0] if call.arguments else next(iter(call.keywords.values()))
    if isinstance(given, list | tuple) and not tracing.holds_traced(given):
        tape.read(array, False)
    elif not (frames.is_array(given) and numpy.may_share_memory(numpy.asarray(plain(given)), array)):
        tape.write(array, term_of(given))


_NOTES: dict[str, Note] = {
    "empty": lambda array, _: tape.forget(array),
    "zeros": lambda array, _: tape.write(array, 0),
    "ones": lambda array, _: tape.write(array, 1),
    "full": _filled,
    **dict.fromkeys(("arange", "linspace", "logspace", "geomspace", "eye", "identity", "tri", "indices"), _drawn),
    **dict.fromkeys(("load", "fromfile", "frombuffer", "loadtxt", "fromiter", "from_dlpack"), _found),
    **dict.fromkeys(("array", "asarray", "asanyarray", "ascontiguousarray", "asfortranarray"), _converted),
}
_NO_DRAWS = {"spawn", "get_state", "set_state", "bytes", "bit_generator"}


def _draws_of(generator: type) -> list[str]:
    return [name for name in vars(generator) if not name.startswith("_") and name not in _NO_DRAWS]


def _tracing(generator: type) -> type:
    """NumPy's generators cannot be changed, so a subclass takes the place of each."""

    class AnyGenerator(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, generator)

    def draw(name: str) -> Any:
        around, real = _making(_drawn), getattr(generator, name)
        return lambda self, *arguments, **keywords: around(
            Invocation(sys._getframe(1), real.__get__(self), arguments, keywords)
        )

    return AnyGenerator(
        generator.__name__, (generator,), {name: draw(name) for name in ("__init__", *_draws_of(generator))}
    )


def _hook_random(random: Any) -> None:
    for name in _draws_of(random.RandomState):
        wrap(f"numpy.random:{name}", _making(_drawn))
    random.RandomState, random.Generator = _tracing(random.RandomState), _tracing(random.Generator)
    wrap("numpy.random:default_rng", lambda call: random.Generator(_unseen(call).bit_generator))


def _as_number(call: Invocation) -> Any:
    number = call.proceed()
    if type(number) is float and frames.acts_for_user(call.caller) and tape.begin("item"):
        return attempt(lambda: tracing.give(number, tape.read(call.arguments[0])), number)
    return number


def install() -> None:
    methods.install()
    numbers.install()
    for name, note in _NOTES.items():
        wrap(f"numpy:{name}", _making(note))
    wrap("numpy.lib._npyio_impl:NpzFile.__getitem__", _making(_found))
    on_import("numpy.random", _hook_random)
    wrap("torch:Tensor.numpy", _making(lambda *_: None))
    wrap("torch:Tensor.item", _as_number)
