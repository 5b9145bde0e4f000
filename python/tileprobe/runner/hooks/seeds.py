"""Seeds what the test leaves unseeded, so that a report can be reproduced."""

import itertools
import sys
from collections.abc import Callable
from typing import Any

from tileprobe.base.patching import Invocation, on_import, wrap


def install(seed: int) -> Callable[[], None]:
    """Gives a call that starts every generator afresh."""
    streams = itertools.count()
    seeders: dict[str, Callable[[Any], object]] = {
        "random": lambda random: random.seed(seed),
        "numpy.random": lambda random: random.seed(seed if seed < 2**32 else divmod(seed, 2**32)),
        "torch": lambda torch: torch.default_generator.manual_seed(seed),
    }

    def seeded(call: Invocation) -> Any:
        given = [*call.arguments, *call.keywords.values()]
        if len(given) > 1 or any(value is not None for value in given):
            return call.proceed()
        return call.real(sys.modules["numpy.random"].SeedSequence(seed, spawn_key=[next(streams)]))

    def restart() -> None:
        nonlocal streams
        streams = itertools.count()
        for module in seeders.keys() & sys.modules.keys():
            seeders[module](sys.modules[module])

    for module, seeder in seeders.items():
        on_import(module, seeder)
    wrap("numpy.random:default_rng", seeded)
    return restart
