"""The `tileprobe` command. Each command imports what it needs, so that --help is instant."""

import argparse
import sys

_WRONG_CALL = 2
_INTERRUPTED = 130
_DEBUG_TIMEOUT = 300.0
_LONGEST_TIMEOUT = 1e7

_EXAMPLES = """\
examples:
  tileprobe debug test.py
  tileprobe run add.asc
  tileprobe compare out.npy golden.npy

exit status (but for run): 0 pass or acceptable, 1 bug, 2 wrong call or unreadable input, 3 inconclusive
"""

_DEBUG_EXAMPLES = """\
examples:
  tileprobe debug test.py --json report.json
  tileprobe debug tests/test_softmax.py::test_tail
  tileprobe debug my_project/ -D SCENARIO_NUM=2
  tileprobe debug add.asc --golden output.bin=golden.bin -- --length 4096
"""

_RUN_EXAMPLES = """\
examples:
  tileprobe run test.py -- --rows 64
  tileprobe run add.asc -D TILE=256 -I ../common
"""

_COMPARE_EXAMPLES = """\
examples:
  tileprobe compare out.npy golden.npy --rtol 1e-3 --atol 1e-5
  tileprobe compare output.bin golden.bin --dtype fp16 --shape 4,64
  tileprobe compare actual/ golden/ --json report.json
"""


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    end = words.index("--") if "--" in words and words[0] in ("run", "debug") else len(words)
    arguments = _parser().parse_args(words[:end], argparse.Namespace(passed_on=words[end + 1 :]))

    from tileprobe import _core

    try:
        status: int = arguments.command(arguments)
    except _core.InputError as error:
        from tileprobe.runner.output import complain

        complain(str(error))
        return _WRONG_CALL
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status


def _run(arguments: argparse.Namespace) -> int:
    from tileprobe.runner.job import Job
    from tileprobe.runner.output import ReportOutput
    from tileprobe.runner.supervisor import supervise

    job = Job(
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
    )
    inputs = [job.target.partition("::")[0], *(file for _, file in job.goldens)]
    return supervise(job, ReportOutput(arguments.json, arguments.strict, inputs) if arguments.debug else None)


def _compare(arguments: argparse.Namespace) -> int:
    import signal

    from tileprobe import _core
    from tileprobe.runner.output import ReportOutput

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would hold Ctrl-C back until the core returns.
    output = ReportOutput(arguments.json, arguments.strict, [arguments.actual, arguments.golden])
    return output.deliver(
        _core.compare_files(
            arguments.actual, arguments.golden, arguments.rtol, arguments.atol, arguments.dtype, arguments.shape
        )
    )


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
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

    debug = command("debug", "run a test on the simulated NPU, and explain what goes wrong", _DEBUG_EXAMPLES)
    _add_target_options(debug, _DEBUG_TIMEOUT)
    _add_report_options(debug)
    debug.set_defaults(command=_run, debug=True)
    debug.add_argument(
        "--golden",
        dest="goldens",
        action="append",
        default=[],
        type=_golden,
        metavar="OUTPUT=FILE",
        help="compare a kernel parameter, or a file that TARGET writes, with FILE (repeatable)",
    )

    run = command("run", "run a test on the simulated NPU, and pass on its output and exit status", _RUN_EXAMPLES)
    _add_target_options(run, 0)
    run.set_defaults(command=_run, debug=False)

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


def _add_target_options(parser: argparse.ArgumentParser, timeout: float) -> None:
    parser.usage = "%(prog)s TARGET [options] [-- ARGS]"
    add = parser.add_argument
    add("target", metavar="TARGET", help="a Python script, a pytest node id, a source with a main, or a project folder")
    add("--soc", default="", type=_text, metavar="NAME", help="the chip to simulate (default: Atlas A2)")
    add("--no-auto-sync", action="store_true", help="leave out the barriers that the vendor's compiler adds")
    add(
        "--seed", default=0, type=_seed, metavar="N", help="for random data, poison and the order of cores (default: 0)"
    )
    limit = f"time limit of the whole run; 0 for none (default: {timeout:g})"
    add("--timeout", default=timeout, type=_seconds, metavar="SECONDS", help=limit)
    define = "a CMake variable or a macro, for native sources"
    add("-D", dest="defines", action="append", default=[], type=_define, metavar="NAME=VALUE", help=define)
    add("-I", dest="include_dirs", action="append", default=[], metavar="DIR", help="a folder of headers, likewise")


def _text(text: str) -> str:
    if not text.isprintable():
        raise argparse.ArgumentTypeError(f"{text!a} is not plain text")
    return text


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**64):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2**64 - 1")
    return int(text)


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) <= _LONGEST_TIMEOUT:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds from 0 to {_LONGEST_TIMEOUT:.0f}")


def _define(text: str) -> tuple[str, str]:
    name, equals, value = _text(text).partition("=")
    name = name.partition(":")[0]  # CMake's NAME:TYPE=VALUE.
    if not name.isidentifier():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME or NAME=VALUE")
    return name, value if equals else "1"


def _golden(text: str) -> tuple[str, str]:
    output, _, file = text.partition("=")
    if not output or not file:
        raise argparse.ArgumentTypeError(f"{text!r} is not OUTPUT=FILE")
    return output, file


def _add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="FILE", help="also write the report as JSON; - prints it and no text")
    parser.add_argument("--strict", action="store_true", help="exit with 1 when the verdict is acceptable")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str):  # type: ignore[no-untyped-def]  # Importing NoReturn would slow down --help.
        self.exit(_WRONG_CALL, f"{self.prog}: {message} (see {self.prog} --help)\n")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("tileprobe", version("tileprobe"))
        parser.exit()
