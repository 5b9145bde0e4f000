"""The options that several commands share, and the readers of their values."""

import argparse
import os

DEBUG_TIMEOUT = 300.0
_LONGEST_TIMEOUT = 1e7


def add_target_options(parser: argparse.ArgumentParser, timeout: float) -> None:
    parser.usage = "%(prog)s TARGET [options] [-- ARGS]"
    add = parser.add_argument
    add("target", metavar="TARGET", help="a Python script, a pytest node id, a source with a main, or a project folder")
    add("--soc", default="", type=plain_text, metavar="NAME", help="the chip to simulate (default: Atlas A2)")
    add("--no-auto-sync", action="store_true", help="leave out the barriers that the vendor's compiler adds")
    add("--seed", default=0, type=seed, metavar="N", help="for random data, poison and the order of cores (default: 0)")
    meaning = "whether reductions of the pl dialect read a tile's padding (default: skip, and debug tries both)"
    add("--padding", choices=("read", "skip"), help=meaning)
    add_timeout(parser, timeout)
    meaning = "a CMake variable or a macro, for native sources"
    add("-D", dest="defines", action="append", default=[], type=define, metavar="NAME=VALUE", help=meaning)
    add("-I", dest="include_dirs", action="append", default=[], metavar="DIR", help="a folder of headers, likewise")


def add_compiler_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--full", action="store_true", help="compile PyPTO kernels through every pass, and run them on the machine")
    add("--verify-passes", action="store_true", help="as --full, and fail if any pass changes what a kernel computes")


def let_interrupt_kill() -> None:
    """Python would hold Ctrl-C back until the core returns."""
    import signal

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def plain_text(text: str) -> str:
    if not text.isprintable():
        raise argparse.ArgumentTypeError(f"{text!a} is not plain text")
    return text


def seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**64):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2**64 - 1")
    return int(text)


def index(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**31):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2**31 - 1")
    return int(text)


def file_line(text: str) -> tuple[str, int]:
    file, _, line = plain_text(text).rpartition(":")
    if not file or not line.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not FILE:LINE")
    return os.path.realpath(file) if os.path.isfile(file) else file, index(line)


def seconds(text: str) -> float:
    try:
        if 0 <= float(text) <= _LONGEST_TIMEOUT:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds from 0 to {_LONGEST_TIMEOUT:.0f}")


def define(text: str) -> tuple[str, str]:
    name, equals, value = plain_text(text).partition("=")
    name = name.partition(":")[0]  # CMake's NAME:TYPE=VALUE.
    if not name.isidentifier():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME or NAME=VALUE")
    return name, value if equals else "1"


def golden(text: str) -> tuple[str, str]:
    output, _, file = text.partition("=")
    if not output or not file:
        raise argparse.ArgumentTypeError(f"{text!r} is not OUTPUT=FILE")
    return output, file


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="FILE", help="also write the report as JSON; - prints it and no text")
    parser.add_argument("--markdown", metavar="FILE", help="also write the report as a document")
    parser.add_argument("--sarif", metavar="FILE", help="also write the findings as SARIF 2.1.0, for code scanning")
    parser.add_argument("--html", metavar="FILE", help="also write the report as a page, with pictures of the error")
    parser.add_argument("--strict", action="store_true", help="exit with 1 when the verdict is acceptable")


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    meaning = "run the jobs on this Dask cluster, which shares the file system (default: this machine's cores)"
    parser.add_argument("--scheduler", type=plain_text, metavar="ADDRESS", help=meaning)


def add_timeout(parser: argparse.ArgumentParser, timeout: float) -> None:
    limit = f"time limit of the whole run; 0 for none (default: {timeout:g})"
    parser.add_argument("--timeout", default=timeout, type=seconds, metavar="SECONDS", help=limit)
