"""`debug` on the kernels of planted/. All run in one process with their mistakes, and in another mended."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PLANTED = Path(__file__).with_name("planted")


def marks():
    """The test around each line that ends in `# @mark`, by file, line and mark."""
    found = {}
    for source in sorted(PLANTED.glob("*.py")):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if match := re.match(r"def (test_\w+)", line):
                test = match[1]
            if match := re.search(r"# @([\w:-]+)$", line):
                found[f"test_{source.name}", number, match[1]] = test
    return found


MARKS = marks()
MISTAKES = {key: test for key, test in MARKS.items() if key[2] != "related"}


def place(entry):
    return Path(entry["file"]).name, entry["line"]


def listed(report):
    """Findings and notes, by the marks that they should have."""
    kinds = {"findings": "", "notes": "note:"}
    return {(*place(each["location"]), kinds[kind] + each["cause"]): each for kind in kinds for each in report[kind]}


def debug_planted(command, folder, mended):
    for source in PLANTED.glob("*.py"):
        shutil.copy(source, folder / (source.name if source.stem == "kit" else f"test_{source.name}"))
    environment = os.environ | {"MENDED": "1" if mended else ""}
    words = [command, "debug", folder, "--no-patch", "--no-experiments", "--json", "-", "--", "--tb=no"]
    done = subprocess.run(words, env=environment, capture_output=True, timeout=600)
    print(done.stderr.decode())
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def report(command, tmp_path_factory):
    return debug_planted(command, tmp_path_factory.mktemp("planted"), mended=False)


@pytest.mark.parametrize("mistake", MISTAKES, ids=MISTAKES.values())
def test_a_mistake_is_found_with_its_line_and_cause(report, mistake):
    assert mistake in listed(report)
    finding = listed(report)[mistake]
    assert finding["confirmed"] != mistake[2].startswith("note:")
    related = {key[:2] for key, test in MARKS.items() if test == MISTAKES[mistake] and key[2] == "related"}
    assert related <= {place(each) for each in finding["related"]}


def test_nothing_else_is_accused(report):
    assert not report["obstacles"]
    assert [key for key in listed(report) if key not in MISTAKES and not key[2].startswith("note:")] == []


def test_the_report_has_no_word_of_ascend_c(report):
    text = json.dumps(report).replace("core-overlap", "")
    assert re.findall(r"\b(?:DataCopy\w*|[Cc]ores?|queues?|GM|UB|auto-sync)\b", text) == []


def test_the_mended_kernels_pass(command, tmp_path):
    report = debug_planted(command, tmp_path, mended=True)
    assert (report["verdict"], report["findings"], report["obstacles"]) == ("pass", [], [])
    assert report["launches"] > len(MISTAKES)


UNEXPLAINED = """
import pypto, torch

@pypto.jit
def kernel(x: pypto.Tensor([8, 16], pypto.DT_FP32), y: pypto.Tensor([8, 16], pypto.DT_FP32)):
    assert pypto.platform.npuarch == "DAV_3510"
    pypto.set_vec_tile_shapes(8, 8)
    for i in pypto.loop(2, idx_name="i"):
        for j in pypto.loop(2):
            pypto.assemble(pypto.view(x, [4, 8], [i * 4, j * 8]), [i * 4, j * 8], y)

x, y = torch.randn(8, 16), torch.empty(8, 16)
kernel(x, y)
x[5, 3] += 1
print(torch.allclose(y, torch.tensor(x.tolist())))  # A golden whose making is unknown.
kernel(x[:6], y[:6])
"""


def test_an_unexplained_element_has_its_provenance_and_a_rejection_its_line(cli, tmp_path):
    (tmp_path / "test.py").write_text(UNEXPLAINED)
    report = cli("debug", "test.py", "--no-patch", "--no-experiments", "--soc", "Ascend950").report
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    (obstacle,) = report["obstacles"]
    assert "F00002" in obstacle["message"]
    assert obstacle["location"]["line"] == 16
    provenance = report["comparisons"][0]["provenance"]
    assert provenance["store"]["line"] == 10
    assert provenance["evidence"]["loop_indices"] == "i = 1, the index of line 9 = 0"


UNTRACED = """
import pypto, torch

@pypto.jit
def kernel(x: pypto.Tensor([], pypto.DT_FP16), y: pypto.Tensor([], pypto.DT_INT8)):
    pypto.set_vec_tile_shapes(8, 32)
    small = pypto.cast(pypto.cast(x * 0.25, pypto.DT_INT8), pypto.DT_FP16)
    y[:] = pypto.cast(small * 4.0, pypto.DT_INT8)

y = torch.empty(2, 32, dtype=torch.int8)
kernel(torch.full((2, 32), 200.0).half(), y)
assert y.min() > 0
"""


def test_a_failure_without_a_golden_gets_a_note_on_the_cast_that_matters(cli, tmp_path):
    (tmp_path / "test.py").write_text(UNTRACED)
    report = cli("debug", "test.py", "--no-patch", "--no-experiments").report
    assert (report["verdict"], list(listed(report))) == ("inconclusive", [("test.py", 8, "note:overflow")])


VERIFIED = """
import pypto, torch

@pypto.jit(verify_options={"enable_pass_verify": True})
def kernel(x: pypto.Tensor(), y: pypto.Tensor(), z: pypto.Tensor()):
    pypto.set_vec_tile_shapes(8, 16)
    y[:] = x[0:4, :] * 2.0 + 1.0
    z[:4, :] = x[0:4, :]

x = torch.randn(8, 16).bfloat16()
pypto.set_verify_golden_data(goldens=[None, x * 2 + 1, None])
kernel(x, torch.empty_like(x), torch.empty_like(x))
"""


def test_verification_before_auto_cast_repeats_nothing_and_findings_speak_of_what_was_written(cli, tmp_path):
    (tmp_path / "test.py").write_text(VERIFIED)
    report = cli("debug", "test.py", "--no-patch", "--no-experiments").report
    assert report["launches"] == 1
    gap, overrun = sorted(report["findings"], key=lambda finding: finding["location"]["line"])
    assert gap["message"] == "assignment covers only a part of `y`"
    assert overrun["message"] == "assignment writes outside `z`"
    assert "y[0:stop]" in overrun["fix"]
    assert cli("run", "test.py").stderr.count("writes outside") == 1


def test_ascend_c_is_refused_on_the_950(cli, tmp_path):
    (tmp_path / "test.py").write_text("from tileprobe import ascendc\nascendc.compile('kernel.cpp')\n")
    (tmp_path / "kernel.cpp").write_text("")
    result = cli("run", "test.py", "--soc", "950")
    assert result.status == 2
    assert "Ascend C is not simulated on the chip `Ascend950`" in result.stderr
