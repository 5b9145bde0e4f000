"""Seeds what the test leaves unseeded, so that a report can be reproduced."""

import itertools
import sys
from typing import Any

from tileprobe.runner.hooks.patching import Invocation, on_import, wrap


def install(seed: int) -> None:
    streams = itertools.count()

    def seeded(call: Invocation) -> Any:
        given = [*call.arguments, *call.keywords.values()]
        if len(given) > 1 or any(value is not None for value in given):
            return call.proceed()
        return call.real(sys.modules["numpy.random"].SeedSequence(seed, spawn_key=[next(streams)]))

    on_import("random", lambda random: random.seed(seed))
    on_import("numpy.random", lambda random: random.seed(seed if seed < 2**32 else divmod(seed, 2**32)))
    on_import("torch", lambda torch: torch.default_generator.manual_seed(seed))
    wrap("numpy.random:default_rng", seeded)
