"""`pypto.backend`. A program's platform is given where it is compiled, so the choice here is only remembered."""

import sys
from typing import Any, NamedTuple

from tileprobe.pl.capacity import cube_cores
from tileprobe.pl.enums import CoreType
from tileprobe.pl.errors import PartialCodegenError as PartialCodegenError
from tileprobe.pl.runtime.internals import internals_of
from tileprobe.pl.runtime.options import BackendType as BackendType

__path__: list[str] = []

pto_backend = sys.modules[__name__]

_chosen = BackendType.Ascend910B


class _Core(NamedTuple):
    core_type: CoreType


class _Group:
    """A die, a cluster or the chip: how many it has of each part."""

    def __init__(self, **counts: Any) -> None:
        vars(self).update(counts)


class Backend:
    is_950 = False

    def __init__(self) -> None:
        cluster = _Group(core_counts={_Core(CoreType.CUBE): 1, _Core(CoreType.VECTOR): 2})
        self.soc = _Group(die_counts={_Group(cluster_counts={cluster: cube_cores(self.is_950)}): 1})

    @classmethod
    def instance(cls) -> "Backend":
        return cls()

    def get_core_count(self, core_type: CoreType) -> int:
        return cube_cores(self.is_950) * (2 if core_type == CoreType.VECTOR else 1)


class Backend910B(Backend):
    pass


class Backend950(Backend):
    is_950 = True


def get_backend_instance(backend_type: BackendType) -> Backend:
    return Backend950() if backend_type == BackendType.Ascend950 else Backend910B()


def set_backend_type(backend_type: BackendType) -> None:
    global _chosen
    _chosen = backend_type


def get_backend_type() -> BackendType:
    return _chosen


def reset_for_testing() -> None:
    set_backend_type(BackendType.Ascend910B)


__getattr__ = internals_of("pypto.backend")
