"""`debug` on the kernels of planted/. All run in one process with their mistakes, and in another mended."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PLANTED = Path(__file__).with_name("planted")


def copy_name(source):
    return f"test_{source.name}" if source.suffix == ".py" and source.stem != "kit" else source.name


# A check trips in each of the consequences, and the searches of one test run share a budget: so they run apart.
FOLDERS = [PLANTED, PLANTED / "consequences", PLANTED / "reach", PLANTED / "slips"]
SUITES = [sorted([*folder.glob("*.py"), *folder.glob("*.cpp")]) for folder in FOLDERS]
SOURCES = [source for suite in SUITES for source in suite]
MARKS = [
    (copy_name(source), number, match[1])
    for source in SOURCES
    for number, line in enumerate(source.read_text().splitlines(), 1)
    if (match := re.search(r"(?:#|//) @([\w-]+)$", line))
]
MISTAKES = [mark for mark in MARKS if mark[2] != "related"]


def place(entry):
    return Path(entry["file"]).name, entry["line"]


def debug_planted(command, folder, sources, **environment):
    for source in [PLANTED / "kit.py", *sources]:
        shutil.copy(source, folder / copy_name(source))
    words = [command, "debug", folder, "--no-patch", "--no-experiments", "--json", "-", "--", "--tb=no"]
    done = subprocess.run(words, env=os.environ | environment, capture_output=True, timeout=600)
    print(done.stderr.decode())
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def findings(command, tmp_path_factory):
    reports = [debug_planted(command, tmp_path_factory.mktemp("planted"), suite) for suite in SUITES]
    return {(*place(each["location"]), each["cause"]): each for report in reports for each in report["findings"]}


def finding_in(findings, file, text):
    """The finding at the one line of a planted file that holds a text."""
    lines = (PLANTED / file).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    (found,) = [each for key, each in findings.items() if key[:2] == (copy_name(PLANTED / file), number)]
    return found


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: "{}:{}:{}".format(*mistake))
def test_a_mistake_is_found_with_its_line_and_cause(findings, mistake):
    assert mistake in findings
    assert findings[mistake]["confirmed"]


def test_nothing_else_is_accused(findings):
    assert [key for key in findings if key not in MISTAKES] == []


def test_the_other_lines_of_a_fault_are_related(findings):
    related = {place(entry) for finding in findings.values() for entry in finding["related"]}
    assert {mark[:2] for mark in MARKS if mark[2] == "related"} <= related


@pytest.mark.parametrize(
    ("file", "text", "evidence"),
    [
        ("formulas.py", "x + mean", {"edit": "operator", "used": "add", "wanted": "sub"}),
        ("formulas.py", "0.45", {"edit": "constant", "used": 0.45, "wanted": 0.5}),
        ("formulas.py", "31.0", {"edit": "constant", "used": 31, "wanted": 32}),
        ("places.py", "else i, 0]", {"edit": "offset", "tensor": "scale", "ratio": 0.125}),
        ("places.py", "else 24], [0, 0]", {"edit": "length", "used": 24, "wanted": 32}),
        ("consequences/shapes.py", "0 if MENDED else 1", {"edit": "axis", "used": 1, "wanted": 0}),
        ("consequences/scalars.cpp", "Small start", {"check": "wrapped-scalar"}),
        ("consequences/launches.py", "by_rows", {"edit": "swap", "used": "rows", "wanted": "width"}),
        ("slips/slips.py", "x - z + w", {"edit": "regroup", "used": "(a - b) + c", "wanted": "a - (b * c)"}),
        ("slips/slips.py", "32.0 / total", {"edit": "swap", "used": "div"}),
        ("slips/slips.py", "else 0.6", {"edit": "constant", "used": 0.6}),
        ("kernels.cpp", "kTile - 8", {"edit": "length", "used": 56, "wanted": 64}),
        ("kernels.cpp", "kTile / 2 : 8", {"shift": -24}),
        ("kernels.cpp", "uint8_t", {"bits": 8, "read_index": 0, "wanted_index": 256}),
    ],
)
def test_the_evidence_names_the_edit(findings, file, text, evidence):
    assert evidence.items() <= finding_in(findings, file, text)["evidence"].items()


def test_the_mended_twins_pass(command, tmp_path):
    report = debug_planted(command, tmp_path, SOURCES, MENDED="1")
    assert (report["verdict"], report["findings"]) == ("pass", [])


TWO_FAULTS = """
import pypto
import torch

@pypto.jit
def kernel(x: pypto.Tensor(), z: pypto.Tensor(), y: pypto.Tensor()):
    pypto.set_vec_tile_shapes(8, 32)
    gate = pypto.tanh(x)
    product = gate * (z - x)
    y[:] = pypto.cast(gate, pypto.DT_FP16)

x, z, y = torch.randn(8, 32), torch.randn(8, 32), torch.empty(8, 32).half()
kernel(x, z, y)
torch.testing.assert_close(y, (x.tanh() * (z + x)).half())
"""


ONE_LOSS = """
import pypto
import torch

@pypto.jit
def kernel(x: pypto.Tensor(), y: pypto.Tensor()):
    pypto.set_vec_tile_shapes(1, 32)
    shifted = pypto.abs(x) * 0.5
    grown = pypto.sqrt(shifted)
    bent = pypto.tanh(grown)
    raised = pypto.exp(bent)
    scaled = raised * 0.7
    y[:] = pypto.sum(scaled, 1, keepdim=True)

torch.manual_seed(0)
x, y = torch.randn(1, 32), torch.empty(1, 1)
kernel(x, y)
torch.testing.assert_close(y, (x.cos() ** 2 + x.sigmoid()).sum(1, keepdim=True), rtol=1e-5, atol=0)
"""


def test_a_constant_that_fits_one_loss_by_chance_is_not_accused(cli, tmp_path):
    (tmp_path / "kernel.py").write_text(ONE_LOSS)
    report = cli("debug", "kernel.py", "--no-patch", "--no-experiments").report
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    assert any("other inputs" in str(note["evidence"].get("guess")) for note in report["notes"])


def test_a_golden_that_is_edited_in_place_is_told_in_the_test_s_own_words(findings):
    finding = finding_in(findings, "slips/slips.py", "masked = ")
    assert "lift_fresh" not in json.dumps(finding)


def test_a_value_that_is_passed_over_is_named_but_not_confirmed(cli, tmp_path):
    (tmp_path / "kernel.py").write_text(TWO_FAULTS)
    (finding,) = cli("debug", "kernel.py", "--no-patch", "--no-experiments").report["findings"]
    assert (finding["location"]["line"], finding["confirmed"]) == (10, False)
    assert "line 9, which nothing uses" in finding["message"]


def test_a_value_that_another_launch_left_unused_is_no_evidence(cli, tmp_path):
    twice = TWO_FAULTS.replace("y: pypto.Tensor())", "y: pypto.Tensor(), has_spare: bool)")
    twice = twice.replace("product = ", "if has_spare: product = ")
    twice = twice.replace("\nkernel(x, z, y)", "\nkernel(x + 1, z, y.clone(), True)\nkernel(x, z, y, False)")
    (tmp_path / "kernel.py").write_text(twice)
    report = cli("debug", "kernel.py").report
    assert report["comparisons"][0]["mismatches"] > 0
    assert "which nothing uses" not in json.dumps(report)
