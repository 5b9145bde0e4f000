"""The `tileprobe` command. Each command imports what it needs, so that --help is instant."""

import argparse
import sys

_WRONG_CALL = 2
_INTERRUPTED = 130

_EXAMPLES = """\
examples:
  tileprobe compare out.npy golden.npy

exit status: 0 pass or acceptable, 1 bug, 2 wrong call or unreadable input, 3 inconclusive
"""

_COMPARE_EXAMPLES = """\
examples:
  tileprobe compare out.npy golden.npy --rtol 1e-3 --atol 1e-5
  tileprobe compare output.bin golden.bin --dtype fp16 --shape 4,64
  tileprobe compare actual/ golden/ --json report.json
"""


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(sys.argv[1:] if argv is None else argv)

    from tileprobe import _core

    try:
        status: int = arguments.command(arguments)
    except _core.InputError as error:
        print(f"tileprobe: {error}", file=sys.stderr)
        return _WRONG_CALL
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status


def _compare(arguments: argparse.Namespace) -> int:
    from tileprobe import _core
    from tileprobe.runner.output import ReportOutput

    output = ReportOutput(arguments.json, arguments.strict)
    return output.deliver(
        _core.compare_files(
            arguments.actual, arguments.golden, arguments.rtol, arguments.atol, arguments.dtype, arguments.shape
        )
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tileprobe",
        description="A precision debugger for Ascend NPU kernels that runs on any CPU.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, job: str, examples: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=job, description=job, epilog=examples, formatter_class=parser.formatter_class, allow_abbrev=False
        )

    compare = command("compare", "analyse the error between two tensor files, or two folders", _COMPARE_EXAMPLES)
    compare.set_defaults(command=_compare)
    compare.add_argument("actual", metavar="ACTUAL", help="what the kernel gave")
    compare.add_argument("golden", metavar="GOLDEN", help="what it should have given")
    compare.add_argument("--rtol", type=float, metavar="R", help="relative tolerance (default: fits the type)")
    compare.add_argument("--atol", type=float, metavar="A", help="absolute tolerance (default: fits the type)")
    compare.add_argument("--dtype", metavar="T", help="element type of a raw file, such as fp16")
    compare.add_argument("--shape", metavar="4,64", help="shape of a raw file")
    _add_report_options(compare)
    return parser


def _add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="FILE", help="also write the report as JSON; - prints it and no text")
    parser.add_argument("--strict", action="store_true", help="exit with 1 when the verdict is acceptable")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("tileprobe", version("tileprobe"))
        parser.exit()
