"""Switches of the vendor's compiler passes. They are kept and read back, and change no result."""

import dataclasses
import enum

from tileprobe.pypto.error import WRONG_TYPE, WRONG_VALUE, PassError, rejected

__all__ = [
    "PassConfigKey",
    "PassConfigs",
    "get_pass_config",
    "get_pass_configs",
    "get_pass_default_config",
    "set_pass_config",
    "set_pass_default_config",
]


class PassConfigKey(enum.Enum):
    KEY_DUMP_GRAPH = "dump_graph"


@dataclasses.dataclass(frozen=True)
class PassConfigs:
    printGraph: bool = False
    dumpGraph: bool = False
    dumpPassTimeCost: bool = False
    preCheck: bool = False
    postCheck: bool = False
    disablePass: bool = False
    healthCheck: bool = False


_defaults = dict.fromkeys(PassConfigKey, False)
_of_passes: dict[tuple[str, str, PassConfigKey], bool] = {}


def _check(key: PassConfigKey, value: bool) -> None:
    if not isinstance(value, bool):
        raise rejected(WRONG_TYPE, f"a pass's switch is a bool, not a {type(value).__name__}", PassError)
    if not isinstance(key, PassConfigKey):
        raise rejected(WRONG_VALUE, f"the key must be a pypto.PassConfigKey, not {key!r}", PassError)


def set_pass_default_config(key: PassConfigKey, value: bool) -> None:
    _check(key, value)
    _defaults[key] = value


def get_pass_default_config(key: PassConfigKey, default_value: bool) -> bool:
    """Every key has a default already, so `default_value` is only checked."""
    _check(key, default_value)
    return _defaults[key]


def set_pass_config(strategy: str, identifier: str, key: PassConfigKey, value: bool) -> None:
    _check(key, value)
    _of_passes[strategy, identifier, key] = value


def get_pass_config(strategy: str, identifier: str, key: PassConfigKey, default_value: bool) -> bool:
    _check(key, default_value)
    return _of_passes.get((strategy, identifier, key), default_value)


def get_pass_configs(strategy: str, identifier: str) -> PassConfigs:
    key = PassConfigKey.KEY_DUMP_GRAPH
    return PassConfigs(dumpGraph=get_pass_config(strategy, identifier, key, _defaults[key]))
