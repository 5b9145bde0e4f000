"""What kernels and programs share: above all their build options, as the core takes them."""

import contextlib
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from tileprobe import _core

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]
Defines = Mapping[str, object] | Iterable[str]

OWN_HEADERS = Path(_core.__file__).with_name("include") / "ascendc"


def path_list(paths: Paths | None) -> list[Path]:
    if isinstance(paths, str | os.PathLike):
        return [Path(paths)]
    return [Path(path) for path in paths or ()]


def define_list(defines: Defines | None) -> list[str]:
    if isinstance(defines, str):
        return [defines]
    if isinstance(defines, Mapping):
        return [_define(name, value) for name, value in defines.items()]
    return list(defines or ())


def _define(name: str, value: object) -> str:
    if value is None:
        return name
    return f"{name}={int(value) if isinstance(value, bool) else value}"


def flush_output() -> None:
    """Native code prints past Python's buffer, so what Python has printed must go first."""
    with contextlib.suppress(AttributeError, OSError, ValueError):
        sys.stdout.flush()
