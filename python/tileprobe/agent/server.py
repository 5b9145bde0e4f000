"""Each tool runs the command in a process of its own, so nothing that a test does can harm the server or its stdio."""

import json
import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from tileprobe.agent import answers
from tileprobe.agent.answers import Answer

SKILL = Path(__file__).with_name("SKILL.md")

_MOST_TENSORS = 50
_READ_BYTES = 1 << 16


def serve() -> None:
    skill = SKILL.read_text(encoding="utf-8").split("---\n", 2)[-1].strip()
    server = MCPServer("tileprobe", instructions=skill, version=version("tileprobe"), log_level="WARNING")
    for tool in (debug, compare, cast, bisect, dump, explain):
        server.tool()(tool)
    server.run("stdio")


async def debug(
    target: str,
    args: list[str] | None = None,
    cwd: str | None = None,
    device_data: str | None = None,
    golden: dict[str, str] | None = None,
    soc: str | None = None,
    seed: int | None = None,
    timeout: float = 120,
    patch: bool = True,
    experiments: bool = False,
) -> Answer:
    """Runs a kernel's test on a simulated NPU, and gives the faulty line, the cause and a patch that was tried.

    `target` is a Python script, a pytest node id, a source with a main, or a project folder; its code is executed.
    `args` go to the test. `golden` maps an output to a file. `device_data` is a real device's dump. A compile error, a
    crash and a hang are results too. Paths in the answer and the patch are relative to `cwd`.
    """
    options = _options(device_data=device_data, soc=soc, seed=seed, timeout=timeout)
    options += [f"--golden={output}={file}" for output, file in (golden or {}).items()]
    options += ["--no-patch"] * (not patch) + ["--no-experiments"] * (not experiments)
    return answers.of_report(*await _json_of(["debug"], [*options, _path(target), "--", *(args or [])], cwd))


async def compare(
    actual: str,
    golden: str,
    rtol: float | None = None,
    atol: float | None = None,
    dtype: str | None = None,
    shape: list[int] | None = None,
    standard: str | None = None,
    cwd: str | None = None,
) -> Answer:
    """Says where and how two tensor files, folders or dumps differ. `dtype` and `shape` describe raw files."""
    extents = None if shape is None else ",".join(map(str, shape))
    options = _options(rtol=rtol, atol=atol, dtype=dtype, shape=extents, standard=standard)
    return answers.of_report(*await _json_of(["compare"], [*options, _path(actual), _path(golden)], cwd))


async def cast(types: list[str], round: str | None = None, soc: str | None = None) -> Answer:
    """Says whether a chain of casts, as ["int32", "fp32", "fp16"], equals the direct cast, and if not, where."""
    return answers.of_report(*await _json_of(["cast"], [*_options(round=round, soc=soc), "--", *types], None))


async def bisect(folder: str, inputs: str | None = None, cwd: str | None = None) -> Answer:
    """Runs a compiler's per-pass dumps, and names the first pass that is wrong. `inputs` holds .npy files."""
    return answers.of_report(*await _json_of(["bisect"], [_path(folder), *_options(inputs=inputs)], cwd))


async def dump(
    action: Literal["show", "parse", "convert"],
    path: str,
    match: str | None = None,
    verify: str | None = None,
    out: str | None = None,
    cwd: str | None = None,
) -> Answer:
    """Lists a device's dumps (`show`, filtered by `match`), extracts .tdump files and checks them against a `verify`
    folder (`parse`), or writes .npy files (`convert`). The last two write into `out`."""
    fields, output = await _json_of(
        ["dump", action], [*_options(match=match, verify=verify, out=out), _path(path)], cwd
    )
    if action != "show":
        return answers.of_report(fields, output)
    lists = {name: items for name, items in fields.items() if isinstance(items, list)}
    left_out = {name: len(items) - _MOST_TENSORS for name, items in lists.items() if len(items) > _MOST_TENSORS}
    return {name: items[:_MOST_TENSORS] for name, items in lists.items()} | ({"left_out": left_out} if left_out else {})


async def explain(cause: str = "") -> str:
    """Tells the story of a cause that a finding names, with an example. Without one, lists the causes."""
    status, output = await _run(["explain", "--", cause], None)
    if status != 0:
        raise ToolError(answers.ending_of(output))
    return output


def _options(**values: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value is not None]


def _path(path: str) -> str:
    """One that cannot be taken for an option."""
    return os.path.join(os.curdir, path) if path.startswith("-") else path


async def _json_of(command: list[str], words: list[str], cwd: str | None) -> tuple[Answer, str]:
    with tempfile.TemporaryFile() as printed:
        status, output = await _run([*command, "--json=-", *words], cwd, printed.fileno())
        printed.seek(0)
        try:
            return json.load(printed), output
        except ValueError:
            raise ToolError(answers.ending_of(output) or f"tileprobe ended with status {status}") from None


async def _run(words: list[str], cwd: str | None, stdout: int | None = None) -> tuple[int, str]:
    """Gives the exit status, and the end of what was printed, but to `stdout`. A cancelled call ends the process."""
    with tempfile.TemporaryFile() as log:
        try:
            done = await anyio.run_process(
                [sys.executable, "-m", "tileprobe", *words],
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=log if stdout is None else stdout,
                stderr=log,
                check=False,
            )
        except (OSError, ValueError) as error:
            raise ToolError(f"cannot start tileprobe: {error}") from None
        log.seek(max(log.seek(0, os.SEEK_END) - _READ_BYTES, 0))
        return done.returncode, log.read().decode(errors="replace")
