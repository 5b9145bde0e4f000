"""The commands that the manual shows run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tileprobe import cli

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
WRONG_CALL = 2

TEST = """\
import sys
import numpy as np
from tileprobe import _core, ascendc

if "--dump" in sys.argv:
    _core.onboard.start_dumping("acl.json", False)
rows, cols = 16, 100
x = np.random.default_rng(0).standard_normal((rows, cols)).astype(np.float32)
y = np.empty_like(x)
ascendc.compile("kernel.cpp").softmax[4](x, y, rows, cols)
golden = np.exp(x - x.max(axis=1, keepdims=True))
np.testing.assert_allclose(y, golden / golden.sum(axis=1, keepdims=True), rtol=1e-5, atol=1e-7)
"""

PYPTO = """\
import pypto
import torch

@pypto.jit(
    verify_options={"enable_pass_verify": True, "pass_verify_save_tensor": True},
    debug_options={"compile_debug_mode": 1, "runtime_debug_mode": 1},
)
def double(x: pypto.Tensor(), y: pypto.Tensor()):
    pypto.set_vec_tile_shapes(8, 32)
    y[:] = x + x

double(torch.ones(8, 32), torch.empty(8, 32))
"""


def commands(is_block):
    """Those in code blocks, or those in the prose. Each comes once, with a page that shows it."""
    found = {}
    for page in PAGES:
        parts = page.read_text().split("```")[is_block::2]
        pattern = r"^tileprobe [a-z]+ .*$" if is_block else r"`(tileprobe [a-z]+ [^`\n]*--[^`\n]*)`"
        for line in re.findall(pattern, "\n".join(parts), flags=re.MULTILINE):
            found.setdefault(line.split(" #")[0].strip(), page.stem)
    return found


SHOWN = commands(is_block=True)
# The first need the vendor's repositories or a cluster. The tests of the project layouts run those of the others.
NOT_RUN = ("upstream", "cluster", "extensions", "custom-operators")
RUNNABLE = [line for line, page in SHOWN.items() if not page.startswith(NOT_RUN)]


@pytest.fixture(scope="module")
def desk(tmp_path_factory, command):
    """A folder with every file that those commands name."""
    folder = tmp_path_factory.mktemp("desk")

    def run(*words, **variables):
        variables |= {"PYPTO_PROG_BUILD_DIR": str(folder / "build_output")}
        return subprocess.run([command, *words], cwd=folder, env=os.environ | variables, capture_output=True, text=True)

    kernel = (ROOT / "examples/row_softmax/kernel.cpp").read_text()
    (folder / "test.py").write_text(TEST)
    (folder / "acl.json").write_text('{"dump": {"dump_path": "dump", "dump_mode": "all", "dump_op_switch": "on"}}')
    (folder / "kernel.cpp").write_text(kernel.replace("ReduceSum(", "DumpTensor(y, 4, 8); ReduceSum("))
    (folder / "run.log").write_text(run("run", "test.py", "--", "--dump").stdout)
    (folder / "kernel.cpp").write_text(kernel)
    run("debug", "test.py", "--no-patch", "--no-experiments", "--save", "failure.bundle", "--json", "report.json")
    (folder / "double.py").write_text(PYPTO)
    run("run", "double.py", "--full", PYPTO_DATADUMP_ENABLE="true")
    run("bisect", "output", "--json", "bisect.json")
    np.save(folder / "x.npy", np.ones((8, 32), np.float32))
    run("run", ROOT / "examples/pl/wrong_pass.py")
    shutil.copytree(next(folder.glob("build_output/**/passes_dump")), folder / "passes_dump")

    values = np.random.default_rng(0).standard_normal((4, 64)).astype(np.float16)
    np.save(folder / "row.npy", np.zeros(8, np.float32))
    for name in ("out", "output", "golden"):
        np.save(folder / f"{name}.npy", values)
        values.tofile(folder / f"{name}.bin")
    for name in ("actual", "golden", "npu", "gpu", "cpu"):
        (folder / name).mkdir()
        np.save(folder / name / "y.npy", values)
    for name in ("npu_dump", "gpu_dump"):
        shutil.copytree(folder / "dump", folder / name)
    shutil.copytree(ROOT / "tests/python/extensions/launcher", folder / "add_custom")
    return folder


def test_the_commands_in_code_blocks_run(desk, command):
    path = f"{Path(command).parent}{os.pathsep}{os.environ['PATH']}"
    refused = {}
    for line in RUNNABLE:
        done = subprocess.run(
            line, shell=True, cwd=desk, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        if done.returncode == WRONG_CALL or "Traceback" in done.stderr.partition("AssertionError")[2]:
            refused[line] = done.stderr
    assert len(RUNNABLE) > 30
    assert not refused, "".join(f"{line}\n  {why[-300:]}" for line, why in refused.items())


def test_every_command_has_only_options_that_exist():
    for line in [*SHOWN, *commands(is_block=False)]:
        words = shlex.split(line.partition(" > ")[0])[1:]
        parser = cli._parser()[1].get(" ".join(words[:2])) or cli._parser()[1][words[0]]
        own = words[: words.index("--")] if "--" in words else words
        assert {word for word in own if word.startswith("--")} <= set(parser._option_string_actions), line


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"({page.name})" not in index] == ["README.md"]


def test_the_page_of_supported_names_is_current():
    made = subprocess.run([ROOT / "scripts/supported"], capture_output=True, text=True, check=True).stdout
    assert made == (ROOT / "docs/ascendc-names.md").read_text(), "run scripts/supported > docs/ascendc-names.md"
