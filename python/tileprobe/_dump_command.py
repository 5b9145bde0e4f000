"""The command line of `dump show`, `dump parse` and `dump convert`."""

import argparse
import os
import sys
from collections.abc import Callable

from tileprobe import _options as options

_INCONCLUSIVE = 3
_SHOWN = 200

_EXAMPLES = """\
examples:
  tileprobe dump show run.log --core AIV-2 --desc 4 --values
  tileprobe dump show /dump/20260415084134/0 --match 'MatMul*' --nonfinite
  tileprobe dump parse output/output_*/dump_tensor_*/device_0 --verify output/output_*/verify_*
  tileprobe dump convert /dump/20260415084134/0 --out npy/ --format ND
"""

_FORMAT = "undo FRACTAL_NZ, NC1HWC0 and FRACTAL_Z: ND for the original shape, or NCHW, NHWC or HWCN"


def add(command: Callable[[str, str, str], argparse.ArgumentParser]) -> None:
    dump = command("dump", "list, extract, check or convert what a device dumped", _EXAMPLES)
    actions = dump.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, job: str, run: Callable[[argparse.Namespace], int]) -> argparse.ArgumentParser:
        examples = "\n".join(["examples:", *(line for line in _EXAMPLES.splitlines() if f"dump {name}" in line)])
        parser = actions.add_parser(
            name, help=job, description=job, epilog=examples, formatter_class=dump.formatter_class, allow_abbrev=False
        )
        parser.set_defaults(command=run)
        return parser

    add = action("show", "list the tensors and prints of any dump, with statistics", _show).add_argument
    add("path", metavar="PATH", help="a dump, a console log, or a folder of them")
    add("--match", "--op", metavar="PATTERN", help="an operator, a type or a part of a label, with * and ?")
    add("--role", metavar="ROLE", help="input, output, parameter, buffer, workspace or probe")
    add("--core", metavar="CORE", help="such as AIV-2, or 2")
    add("--desc", type=_desc, metavar="N", help="of a DumpTensor call")
    add("--dtype", metavar="T", help="only tensors of this type")
    add("--nonfinite", action="store_true", help="only tensors with a NaN or an infinity")
    add("--format", default="", type=options.plain_text, metavar="LAYOUT", help=_FORMAT)
    add("--values", action="store_true", help="print the elements too")
    add("--no-statistics", action="store_true", help="read only the headers")
    add("--all", action="store_true", help=f"show more than the first {_SHOWN}")
    add("--json", metavar="FILE", help="also write them all as JSON; - prints it and no text")

    parse = action("parse", "extract .tdump files, merge their shards, and check them against a verify folder", _parse)
    source = parse.add_mutually_exclusive_group(required=True)
    source.add_argument("path", nargs="?", metavar="PATH", help="a device's folder, or any above it")
    source.add_argument("--dump_tensor_path", metavar="PATH", help="the same")
    parse.add_argument("--verify", "--verify_path", metavar="FOLDER", help="of a run with pass_verify_save_tensor")
    parse.add_argument("--out", metavar="FOLDER", help="where to write (default: beside the dumps)")
    options.add_report_options(parse)

    convert = action("convert", "turn operator dumps, or any others, into .npy files", _convert)
    source = convert.add_mutually_exclusive_group(required=True)
    source.add_argument("path", nargs="?", metavar="PATH", help="a dump, several with commas between, or a folder")
    source.add_argument("-d", "--dump_file", metavar="PATH", help="the same")
    add = convert.add_argument
    add("-out", "--out", "--output", default=".", metavar="FOLDER", help="where to write (default: here)")
    add("-f", "--format", default="", type=options.plain_text, metavar="LAYOUT", help=_FORMAT)
    add("-s", "--shape", type=_shape, metavar="4,64", help="the original shape, where a dump does not record it")
    only = convert.add_mutually_exclusive_group()
    only.add_argument("-i", "--input_tensor", type=options.index, metavar="N", help="only this input")
    only.add_argument("-o", "--output_tensor", type=options.index, metavar="N", help="only this output")
    options.add_scheduler(convert)
    options.add_report_options(convert)


def _desc(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2**32 - 1")
    return int(text)


def _shape(text: str) -> list[int]:
    return [options.index(extent.strip()) for extent in text.split(",")]


def _show(arguments: argparse.Namespace) -> int:
    from tileprobe import _core
    from tileprobe.runner.output import ReportOutput, show

    if arguments.no_statistics and (arguments.values or arguments.nonfinite):
        raise _core.InputError("--values and --nonfinite read the elements, which --no-statistics leaves out")
    output = ReportOutput(arguments, [arguments.path])
    options.let_interrupt_kill()
    chosen = (arguments.match, arguments.role, arguments.core, arguments.desc, arguments.dtype)
    listing = _core.dumps.Listing(
        arguments.path, *chosen, arguments.format, not arguments.no_statistics, arguments.nonfinite
    )
    if "json" in output.files:
        _core.write_file(arguments.json, listing.to_json())
    limit = sys.maxsize if arguments.all else _SHOWN
    show(listing.to_json() if output.takes_stdout else listing.to_text(limit, arguments.values))
    return 0 if listing.is_complete else _INCONCLUSIVE


def _parse(arguments: argparse.Namespace) -> int:
    from tileprobe import _core
    from tileprobe.runner.output import ReportOutput

    path = arguments.dump_tensor_path if arguments.path is None else arguments.path
    output = ReportOutput(arguments, [path])
    options.let_interrupt_kill()
    return output.deliver(_core.dumps.parse(path, arguments.out, arguments.verify or None))


def _convert(arguments: argparse.Namespace) -> int:
    from tileprobe import _core
    from tileprobe.cluster import converting
    from tileprobe.runner.output import ReportOutput

    path = arguments.dump_file if arguments.path is None else arguments.path
    paths = [path] if os.path.exists(path) else path.split(",")
    output = ReportOutput(arguments, paths)
    slots = {"input": arguments.input_tensor, "output": arguments.output_tensor}
    slot = next((f"{role}.{index}" for role, index in slots.items() if index is not None), None)
    jobs, unlisted = _core.dumps.plan_conversion(paths, arguments.out)
    outcomes = converting.convert(jobs, (arguments.format, arguments.shape, slot), arguments.scheduler)
    return output.deliver(_core.dumps.conversion_report([unlisted, *outcomes], arguments.out))
