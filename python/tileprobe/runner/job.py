"""What `run` or `debug` was asked to do."""

from typing import NamedTuple

NATIVE_SUFFIXES = (".asc", ".cpp", ".cc", ".cxx", ".cce")


class Job(NamedTuple):
    target: str
    arguments: list[str]
    debug: bool
    soc: str
    auto_sync: bool
    seed: int
    timeout: float  # Seconds; 0 for no limit.
    defines: dict[str, str]
    include_dirs: list[str]
    goldens: list[tuple[str, str]]  # (OUTPUT, FILE)
