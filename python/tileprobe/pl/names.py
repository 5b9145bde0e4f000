"""The names under `pl` that mean something only in a kernel."""

import dataclasses
from typing import NoReturn

from tileprobe.pl.errors import InvalidOperationError


@dataclasses.dataclass(frozen=True)
class Operation:
    name: str  # Less `pl.`: "tile.add".

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise InvalidOperationError(f"pl.{self.name} needs a kernel: use it under `pl.jit` or `pl.function`")


class Namespace:
    """Whether we have one of its operations shows where a kernel calls it."""

    def __init__(self, name: str, **members: object) -> None:
        self._name = name
        vars(self).update(members)

    def __getattr__(self, name: str) -> Operation:
        if name.startswith("_"):
            raise AttributeError(name)
        return Operation(f"{self._name}.{name}")
