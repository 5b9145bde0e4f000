"""The command lines of `replay`, `reduce` and `sweep`."""

import argparse
import importlib
from collections.abc import Callable

from tileprobe import _options as options

_REPLAY_EXAMPLES = """\
examples:
  tileprobe debug test.py --save failure.bundle
  tileprobe replay failure.bundle --out outputs/

Replaying a bundle compiles and runs the code in it. Replay only bundles that you trust.
"""

_REDUCE_EXAMPLES = """\
examples:
  tileprobe reduce test.py --out reduced/
  tileprobe reduce failure.bundle
"""

_SWEEP_EXAMPLES = """\
examples:
  tileprobe sweep test.py
  tileprobe sweep test.py --vary COLS --vary DTYPE=torch.float16,torch.bfloat16
"""


def add(command: Callable[[str, str, str], argparse.ArgumentParser]) -> None:
    replay = command("replay", "run a saved launch again, and explain what goes wrong", _REPLAY_EXAMPLES)
    replay.add_argument("target", metavar="BUNDLE", help="what debug --save or reduce wrote")
    replay.add_argument("--out", metavar="FOLDER", help="write the launch's outputs there, as .npy files")
    replay.add_argument("--no-experiments", action="store_true", help="leave out the experiments")
    options.add_timeout(replay, options.DEBUG_TIMEOUT)

    reduce = command("reduce", "shrink a failing test or a bundle while the same fault remains", _REDUCE_EXAMPLES)
    options.add_target_options(reduce, options.DEBUG_TIMEOUT)
    reduce.add_argument("--out", metavar="FOLDER", help="a new folder for the result (default: reduced)")
    meaning = "shrink only this constant, local or parameter of the test (repeatable)"
    reduce.add_argument("--vary", action="append", default=[], type=options.plain_text, metavar="NAME", help=meaning)

    sweep = command("sweep", "try a test over many sizes, types and inputs", _SWEEP_EXAMPLES)
    options.add_target_options(sweep, options.DEBUG_TIMEOUT)
    meaning = "a constant, local or parameter of the test; without VALUES, those at the boundaries (repeatable)"
    sweep.add_argument(
        "--vary", action="append", default=[], type=options.plain_text, metavar="NAME[=VALUES]", help=meaning
    )
    options.add_scheduler(sweep)

    for name, parser in (("replay", replay), ("reduce", reduce), ("sweep", sweep)):
        options.add_report_options(parser)
        parser.set_defaults(command=_run, name=name, debug=True, goldens=[])


def _run(arguments: argparse.Namespace) -> int:
    status: int = getattr(importlib.import_module("tileprobe.runner.reproducing.commands"), arguments.name)(arguments)
    return status
