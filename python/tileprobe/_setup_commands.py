"""The command lines of `doctor`, `mcp` and `completion`."""

import argparse
from collections.abc import Callable

_DOCTOR_EXAMPLES = """\
examples:
  tileprobe doctor
  tileprobe doctor my_project/ --json -

exit status: 0 if all is well or there are only warnings, 1 if a check fails
"""

_MCP_EXAMPLES = """\
examples:
  tileprobe mcp            # as the command of a stdio server in an agent's settings
  tileprobe mcp --skill > SKILL.md
"""

_COMPLETION_EXAMPLES = """\
examples:
  eval "$(tileprobe completion bash)"
  tileprobe completion zsh > ~/.zfunc/_tileprobe
  tileprobe completion fish > ~/.config/fish/completions/tileprobe.fish
"""

_PATHS = {"TARGET", "PATH", "FILE", "FOLDER", "DIR", "ACTUAL", "GOLDEN", "INPUT", "BUNDLE", "FILE.html"}


def add(command: Callable[[str, str, str], argparse.ArgumentParser], root: argparse.ArgumentParser) -> None:
    doctor = command("doctor", "check the installation, and a project's build outputs", _DOCTOR_EXAMPLES)
    doctor.set_defaults(command=_doctor)
    doctor.add_argument("folder", nargs="?", default=".", metavar="FOLDER", help="the project (default: here)")
    doctor.add_argument("--json", metavar="FILE", help="also write the checks as JSON; - prints it and no text")

    mcp = command("mcp", "serve the commands to an agent, over standard input and output", _MCP_EXAMPLES)
    mcp.set_defaults(command=_mcp)
    mcp.add_argument("--skill", action="store_true", help="print the SKILL.md that teaches the loop, and exit")

    completion = command("completion", "print a script that completes commands and options", _COMPLETION_EXAMPLES)
    completion.set_defaults(command=lambda arguments: _complete(root, arguments.shell))
    completion.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"))


def _doctor(arguments: argparse.Namespace) -> int:
    from tileprobe import doctor

    return doctor.examine(arguments)


def _mcp(arguments: argparse.Namespace) -> int:
    from importlib import resources, util

    from tileprobe import _core
    from tileprobe.runner.output import show

    if arguments.skill:
        show(resources.files("tileprobe.agent").joinpath("SKILL.md").read_text(encoding="utf-8"))
        return 0
    if util.find_spec("mcp") is None:
        raise _core.InputError("the MCP server needs the package mcp: in a clone, run pip install '.[mcp]'")
    from tileprobe.agent.server import serve

    serve()
    return 0


def _complete(root: argparse.ArgumentParser, shell: str) -> int:
    import shtab

    from tileprobe.runner.output import show

    parsers = [root]
    for action in (action for parser in parsers for action in parser._actions):
        if isinstance(action.choices, dict):
            parsers += action.choices.values()
        elif action.metavar in _PATHS:
            action.complete = shtab.FILE  # type: ignore[attr-defined]
    show(shtab.complete(root, shell))
    return 0
