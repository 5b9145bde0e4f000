"""What the worker changes in the libraries that a test uses. A library is changed if and when the test imports it."""

from tileprobe.runner.hooks import comparisons, frameworks, poison, seeds
from tileprobe.runner.recorder import Recorder
from tileprobe.runner.witness import Witness


def install(witness: Witness, seed: int) -> None:
    seeds.install(seed)
    poison.install()
    frameworks.install(witness)
    if isinstance(witness, Recorder):
        comparisons.install(witness)
