"""The command line of `cast`."""

import argparse
from collections.abc import Callable

from tileprobe import _options as options

_EXAMPLES = """\
examples:
  tileprobe cast int32 fp32 fp16
  tileprobe cast fp32 fp16 int8 --round nearest_away
  tileprobe cast fp32 fp16:odd int8
  tileprobe cast int32 fp16 --soc Ascend950
"""


def add(command: Callable[[str, str, str], argparse.ArgumentParser]) -> None:
    cast = command("cast", "say whether a chain of casts equals the direct cast", _EXAMPLES)
    cast.set_defaults(command=_cast)
    meaning = "the source, then each hop as DTYPE[:ROUND][:OVERFLOW]; two types stand for the platform's chain"
    cast.add_argument("types", nargs="+", type=options.plain_text, metavar="DTYPE", help=meaning)
    meaning = (
        "nearest_even (the default), nearest_away, down, up, toward_zero or odd; or rint, round, floor, ceil, trunc"
    )
    cast.add_argument("--round", default="nearest_even", type=options.plain_text, metavar="MODE", help=meaning)
    meaning = "standard (the default: floats become infinite, integers saturate), saturate or wrap"
    cast.add_argument("--overflow", default="standard", type=options.plain_text, metavar="MODE", help=meaning)
    meaning = "the chip whose chain two types stand for (default: Atlas A2)"
    cast.add_argument("--soc", default="", type=options.plain_text, metavar="NAME", help=meaning)
    options.add_report_options(cast)


def _cast(arguments: argparse.Namespace) -> int:
    from tileprobe import _core
    from tileprobe.runner.output import ReportOutput

    output = ReportOutput(arguments, [])
    return output.deliver(_core.cast_report(arguments.types, arguments.round, arguments.overflow, arguments.soc))
