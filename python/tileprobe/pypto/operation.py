"""`pypto.operation`, from which models take `op_wrapper`."""

from collections.abc import Callable
from typing import Any

from tileprobe.pypto.capture.emit import operator
from tileprobe.pypto.memory import *  # noqa: F403


def op_wrapper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes an operation of a function that calls `pypto_impl`."""
    return operator(dynamic=True, tiled=False)(function)
