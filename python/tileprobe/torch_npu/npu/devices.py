"""The devices, their settings and their random numbers. Every index names the one simulated chip."""

import contextlib
import types
from collections.abc import Iterator
from typing import Any

import torch

from tileprobe import _core
from tileprobe._unsupported import unsupported

__all__ = [
    "_is_in_bad_fork", "config", "current_device", "device", "device_count", "empty_cache", "get_amp_supported_dtype",
    "get_device_name", "get_rng_state", "get_soc_version", "init", "initial_seed", "is_available", "is_bf16_supported",
    "is_initialized", "manual_seed", "manual_seed_all", "max_memory_allocated", "max_memory_reserved",
    "memory_allocated", "memory_reserved", "reset_peak_memory_stats", "seed", "seed_all", "set_compile_mode",
    "set_device", "set_device_limit", "set_option", "set_rng_state", "set_stream_limit", "synchronize",
]  # fmt: skip

_SOC_VERSIONS = {
    "Ascend910B2": 221, "Ascend910B2C": 222, "Ascend910B3": 223, "Ascend910B4": 224, "Ascend910B4-1": 225,
    "Ascend910_9391": 250, "Ascend910_9392": 251, "Ascend910_9381": 252, "Ascend910_9382": 253,
    "Ascend910_9372": 254, "Ascend910_9362": 255,
}  # fmt: skip
_ARCHITECTURE_VERSIONS = {"DAV_2201": 220, "DAV_3510": 260}

config = types.SimpleNamespace(allow_internal_format=False)
_current = 0


def index_of(device: Any) -> int:
    if device is None:
        return _current
    named = torch.device("npu", device) if isinstance(device, int) else torch.device(device)
    if named.type != "npu":
        raise ValueError(f"expected an npu device, but got {device}")
    return _current if named.index is None else int(named.index)


def set_device(device: Any) -> None:
    global _current
    _current = index_of(device)


def current_device() -> int:
    return _current


@contextlib.contextmanager
def device(device: Any) -> Iterator[None]:
    before = _current
    set_device(device)
    try:
        yield
    finally:
        set_device(before)


def device_count() -> int:
    return 1


def get_device_name(device: Any = None) -> str:
    name = _core.chip()[0]
    return name if name.startswith("Ascend") else "Ascend910B1"


def get_soc_version() -> int:
    name, architecture, _ = _core.chip()
    return _SOC_VERSIONS.get(name) or _ARCHITECTURE_VERSIONS[architecture]


def get_amp_supported_dtype() -> list[Any]:
    raise unsupported("autocast on the NPU")


def manual_seed(seed: int) -> None:
    """The device draws from the host's generator."""
    torch.default_generator.manual_seed(int(seed))


def initial_seed() -> int:
    return int(torch.initial_seed())


def get_rng_state(device: Any = None) -> Any:
    return torch.get_rng_state()


def set_rng_state(new_state: Any, device: Any = None) -> None:
    torch.set_rng_state(new_state)


def _is_in_bad_fork() -> bool:
    return False


def _yes(*_: object, **__: object) -> bool:
    return True


def _no_bytes(device: Any = None) -> int:
    """The device has no allocator of its own."""
    return 0


def _without_effect(*_: object, **__: object) -> None:
    """Steers speed or memory on hardware, and no value."""


manual_seed_all = manual_seed
is_available = is_initialized = is_bf16_supported = _yes
memory_allocated = memory_reserved = max_memory_allocated = max_memory_reserved = _no_bytes
init = synchronize = empty_cache = reset_peak_memory_stats = seed = seed_all = _without_effect
set_compile_mode = set_option = set_device_limit = set_stream_limit = _without_effect
