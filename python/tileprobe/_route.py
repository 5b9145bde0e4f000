"""Which way this process takes PyPTO kernels: what the command line says, and the passes that the user has added."""

from collections.abc import Callable
from typing import Any, NamedTuple


class OwnPass(NamedTuple):
    name: str
    after: str
    run: Callable[[Any], Any]  # From one of the core's graphs to another.
    keeps_bits: bool
    file: str
    line: int


class Route(NamedTuple):
    full: bool = False
    verifies_passes: bool = False
    is_trial: bool = False  # One of `debug`'s further runs, which need none of the pipeline's products.
    on_unverified: Callable[[str], None] | None = None  # Hears why a pass could not be verified.


route = Route()
own_passes: list[OwnPass] = []
pl_passes: list[OwnPass] = []  # Those that follow a pass of the pl dialect.
