"""The command line of `view`."""

import argparse
import os
from collections.abc import Callable

from tileprobe import _options as options

_EXAMPLES = """\
examples:
  tileprobe view report.json --out report.html
  tileprobe view output/ --out graphs.html
  tileprobe view bisect.json output/ --out bisect.html
  tileprobe view merged_swimlane.json --out swimlane.html
"""


def add(command: Callable[[str, str, str], argparse.ArgumentParser]) -> None:
    view = command("view", "draw a report, graphs or a swimlane as one HTML page", _EXAMPLES)
    view.set_defaults(command=_view)
    view.add_argument("paths", nargs="+", metavar="PATH", help="a JSON report, graph or trace, or a folder of them")
    view.add_argument("--out", required=True, metavar="FILE.html", help="the page to write; it works offline")


def _view(arguments: argparse.Namespace) -> int:
    from tileprobe import _core
    from tileprobe.runner.output import refuse_unwritable

    options.let_interrupt_kill()
    out = arguments.out
    refuse_unwritable(out, "the page")
    if os.path.isfile(out) and (
        out.endswith(".json") or any(os.path.isfile(path) and os.path.samefile(path, out) for path in arguments.paths)
    ):
        raise _core.InputError(f"--out names {out}, which may be an input and would be overwritten")
    _core.write_file(out, _core.view_page(arguments.paths))
    return 0
