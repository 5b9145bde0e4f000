"""The `tileprobe` command. Each command imports what it needs, so that --help is instant."""

import argparse
import os
import sys

from tileprobe import _cast_command, _dump_command, _reproducing_commands, _setup_commands, _view_command
from tileprobe import _options as options
from tileprobe._parser import WRONG_CALL, Parser

_INTERRUPTED = 130
_TAKE_ARGS = ("run", "debug", "reduce", "sweep")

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
  tileprobe debug test.py --device-data output/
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
  tileprobe compare npu_dump/ gpu_dump/
  tileprobe compare out.npy golden.npy --standard mere-mare

standards: network, first-bad-operator, double-thousandth, api-check, mere-mare, mixed-tolerance, ulp,
  three-way-l0, three-way-l1, three-way-l2, small-values; NAME:TYPE takes the limits of that type
"""

_BISECT_EXAMPLES = """\
examples:
  tileprobe bisect build_output/kernel_20260101_120000/passes_dump   # the pl compiler's dumps
  tileprobe bisect output/output_20260101_120000_123456_4242_host    # CANN PyPTO's graph files
  tileprobe bisect output/ --inputs x=x.npy --json report.json       # or the stages that a run here saved
"""


def parse(words: list[str]) -> argparse.Namespace:
    """The options of pyproject.toml come first, so that those of the command line win."""
    end = words.index("--") if "--" in words and words[0] in _TAKE_ARGS else len(words)
    parser, commands = _parser()
    given = parser.parse_args(words[:end], argparse.Namespace(passed_on=words[end + 1 :]))
    if given.no_config:
        return given
    from tileprobe import _config

    path, defaults = _config.words_for(given, commands)
    if not defaults:
        return given
    command, rest = commands[given.name], words[len(given.name.split()) : end]
    command.source = path
    return command.parse_args([*defaults, *rest], argparse.Namespace(passed_on=given.passed_on))


def main(argv: list[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if argv is None else argv)

    from tileprobe import _core

    try:
        status: int = arguments.command(arguments)
    except (_core.InputError, MemoryError) as error:  # Python's own status, 1, would mean a bug in the kernel.
        from tileprobe.runner.output import complain

        complain("there is not enough memory for this input" if isinstance(error, MemoryError) else str(error))
        return WRONG_CALL
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status


def _run(arguments: argparse.Namespace) -> int:
    from tileprobe import _core
    from tileprobe.runner.job import Job, Watches
    from tileprobe.runner.reproducing.places import bundle_path
    from tileprobe.runner.supervisor import supervise
    from tileprobe.runner.vary import rewrite

    job = Job.of(arguments)._replace(
        full=arguments.full or arguments.verify_passes, verify_passes=arguments.verify_passes
    )
    if arguments.debug:
        job = job._replace(
            watches=Watches(tuple(arguments.watches), arguments.core, arguments.tile),
            patch=not arguments.no_patch,
            experiments=not arguments.no_experiments,
            all_experiments=arguments.all_experiments,
            vary=[rewrite.parse(option) for option in arguments.vary],
            save=bundle_path(arguments.save, [arguments.json, arguments.markdown, arguments.sarif, arguments.html]),
        )
        if arguments.device_data is not None:
            _core.onboard.require_device_data(arguments.device_data)
            job = job._replace(device_data=os.path.abspath(arguments.device_data))
        if job.vary and not job.experiments:
            raise _core.InputError("--vary is for experiment D, which --no-experiments leaves out")
    inputs = [job.target.partition("::")[0], *(file for _, file in job.goldens), *filter(None, [job.device_data])]
    return supervise(job, _report_output(arguments, inputs) if arguments.debug else None)


def _compare(arguments: argparse.Namespace) -> int:
    from tileprobe.cluster import comparing

    options.let_interrupt_kill()
    output = _report_output(arguments, [arguments.actual, arguments.golden, arguments.peer or ""])
    request = comparing.Request._make(getattr(arguments, field) for field in comparing.Request._fields)
    status: int = output.deliver(comparing.compare(request, arguments.scheduler))
    return status


def _bisect(arguments: argparse.Namespace) -> int:
    from tileprobe import _core

    files = [option.partition("=")[2] for option in arguments.inputs]
    output = _report_output(arguments, files)
    status: int = output.deliver(_core.driver.bisect_folder(arguments.folder, arguments.inputs))
    return status


def _explain(arguments: argparse.Namespace) -> int:
    from tileprobe.runner.output import explain

    explain(arguments.cause)
    return 0


def _report_output(arguments: argparse.Namespace, inputs: list[str]):  # type: ignore[no-untyped-def]  # The import is lazy.
    from tileprobe.runner.output import ReportOutput

    return ReportOutput(arguments, inputs)


def _parser() -> tuple[Parser, dict[str, Parser]]:
    parser = Parser(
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
    options.add_target_options(debug, options.DEBUG_TIMEOUT)
    options.add_compiler_options(debug)
    options.add_report_options(debug)
    debug.set_defaults(command=_run, debug=True)
    debug.add_argument(
        "--golden",
        dest="goldens",
        action="append",
        default=[],
        type=options.golden,
        metavar="OUTPUT=FILE",
        help="compare a kernel parameter, or a file that TARGET writes, with FILE (repeatable)",
    )
    dumps = "also hold what a real device dumped against the simulation: a folder, a dump file or a log"
    debug.add_argument("--device-data", metavar="PATH", help=dumps)
    debug.add_argument("--save", metavar="PATH", help="write the failing launch, or else the last, as a bundle")
    debug.add_argument("--no-patch", action="store_true", help="try no edits of the source")
    extent = debug.add_mutually_exclusive_group()
    extent.add_argument("--no-experiments", action="store_true", help="leave out the experiments")
    extent.add_argument("--all-experiments", action="store_true", help="run them even where the cause is known")
    vary = "try other values of a constant, local or parameter of the test; without VALUES, smaller ones (repeatable)"
    debug.add_argument(
        "--vary", action="append", default=[], type=options.plain_text, metavar="NAME[=VALUES]", help=vary
    )

    watch = "show the values at this line of a kernel (repeatable)"
    debug.add_argument(
        "--watch", dest="watches", action="append", default=[], type=options.file_line, metavar="FILE:LINE", help=watch
    )
    debug.add_argument("--core", default=0, type=options.index, metavar="N", help="the core to watch (default: 0)")
    debug.add_argument(
        "--tile", default=0, type=options.index, metavar="N", help="which run of the line to watch (default: 0)"
    )

    run = command("run", "run a test on the simulated NPU, and pass on its output and exit status", _RUN_EXAMPLES)
    options.add_target_options(run, 0)
    options.add_compiler_options(run)
    run.set_defaults(command=_run, debug=False)

    compare = command("compare", "analyse the error between two tensor files, folders or dumps", _COMPARE_EXAMPLES)
    compare.set_defaults(command=_compare)
    compare.add_argument("actual", metavar="ACTUAL", help="what the kernel gave")
    compare.add_argument("golden", metavar="GOLDEN", help="what it should have given")
    compare.add_argument("--rtol", type=float, metavar="R", help="relative tolerance (default: fits the type)")
    compare.add_argument("--atol", type=float, metavar="A", help="absolute tolerance (default: fits the type)")
    compare.add_argument("--dtype", metavar="T", help="element type of a raw file, such as fp16")
    compare.add_argument("--shape", metavar="4,64", help="shape of a raw file")
    compare.add_argument("--standard", metavar="NAME", help="judge by an acceptance standard, as listed below")
    compare.add_argument("--peer", metavar="PATH", help="another device's result, for a standard that asks for one")
    options.add_scheduler(compare)
    options.add_report_options(compare)

    _cast_command.add(command)
    bisect = command("bisect", "run a compiler's saved stages, and name the first pass that is wrong", _BISECT_EXAMPLES)
    bisect.set_defaults(command=_bisect)
    folder = "a pl kernel's passes_dump, CANN PyPTO's output folder of graph files, or the stages that a run here saved"
    bisect.add_argument("folder", metavar="FOLDER", help=folder)
    inputs = "other inputs: a folder of PARAMETER.npy files, or PARAMETER=FILE"
    bisect.add_argument("--inputs", action="extend", nargs="+", default=[], metavar="INPUT", help=inputs)
    options.add_report_options(bisect)

    _dump_command.add(command)
    _view_command.add(command)
    _reproducing_commands.add(command)

    explain = command(
        "explain", "tell the story of a cause, or list the causes", "example:\n  tileprobe explain padding\n"
    )
    explain.set_defaults(command=_explain)
    explain.add_argument("cause", nargs="?", default="", metavar="CAUSE", help="as a report names it")
    _setup_commands.add(command, parser)

    leaves = _leaves(parser)
    for name, leaf in leaves.items():
        leaf.set_defaults(name=name)
        leaf.add_argument("--no-config", action="store_true", help="ignore [tool.tileprobe] in pyproject.toml")
    return parser, leaves


def _leaves(parser: argparse.ArgumentParser) -> dict[str, Parser]:
    """The commands by their words, as "dump show"."""
    leaves: dict[str, Parser] = {}
    for action in parser._actions:
        for name, command in action.choices.items() if isinstance(action.choices, dict) else ():
            inner = {f"{name} {word}": leaf for word, leaf in _leaves(command).items()}
            leaves |= inner or {name: command}
    return leaves


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("tileprobe", version("tileprobe"))
        parser.exit()
