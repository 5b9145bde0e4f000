"""What `run` or `debug` was asked to do."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

NATIVE_SUFFIXES = (".asc", ".cpp", ".cc", ".cxx", ".cce", ".CPP")


class Watches(NamedTuple):
    lines: tuple[tuple[str, int], ...] = ()
    core: int = 0
    tile: int = 0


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
    full: bool = False
    verify_passes: bool = False
    patch: bool = True  # Try edits of the source.
    experiments: bool = True
    watches: Watches = Watches()
    all_experiments: bool = False  # Also those that a known cause makes needless.
    vary: Sequence[tuple[str, Sequence[str]]] = ()  # (NAME, VALUES); without values, smaller ones are sought.
    save: str | None = None  # The absolute path for the first run's bundle.
    device_data: str | None = None  # The absolute path of a real device's dumps.
    program: Callable[[Any], int] | None = None  # Runs in place of TARGET. It gets the Recorder, and gives a status.
    padding: str | None = None  # "read" or "skip"; None skips, and lets `debug` try the other.
    needed_sources: Sequence[str] = ()  # Those of an extension that are compiled at its load, not at their first call.

    @staticmethod
    def of(arguments: argparse.Namespace) -> "Job":
        """From the options of a command that takes a TARGET."""
        return Job(
            target=arguments.target,
            arguments=arguments.passed_on,
            debug=arguments.debug,
            soc=arguments.soc,
            auto_sync=not arguments.no_auto_sync,
            seed=arguments.seed,
            timeout=arguments.timeout,
            defines=dict(arguments.defines),
            include_dirs=arguments.include_dirs,
            goldens=arguments.goldens if arguments.debug else [],
            padding=arguments.padding,
        )
