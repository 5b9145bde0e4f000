"""SARIF, suppression, defaults in pyproject.toml, and notebooks."""

import json
import os
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest

import tileprobe
from tileprobe import _core
from tileprobe.cli import parse


def sarif_run(path):
    log = json.loads(path.read_text())
    (run,) = log["runs"]
    assert log["version"] == "2.1.0" and run["tool"]["driver"]["name"] == "tileprobe"
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    return run


def test_sarif_places_a_finding_on_its_line(cli, squares, tmp_path):
    line = squares("race")
    cli("debug", "test.py", "--sarif", "out.sarif")
    (result,) = sarif_run(tmp_path / "out.sarif")["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], result["level"]) == ("missing-sync", "error")
    assert (place["artifactLocation"]["uri"], place["region"]) == ("squares.cpp", {"startLine": line})
    assert result["relatedLocations"] and "suppressions" not in result


def test_sarif_keeps_the_users_text_as_text():
    finding = {"cause": "formula", "message": "x[0](y) {1}", "location": {"file": "核 a#1.py", "line": 2}}
    report = {"schema": 1, "verdict": "bug", "summary": "", "findings": [finding]}
    (result,) = json.loads(_core.Report.from_json(json.dumps(report), "/p").to_sarif("1", "/p"))["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert uri.isascii() and not {" ", "#"} & set(uri) and unquote(uri) == "核 a#1.py"
    assert result["message"]["text"] == r"x\[0\](y) {{1}}."


@pytest.mark.parametrize(
    ("fault", "comment", "verdict", "suppressed"),
    [
        ("race", "  // tileprobe: ignore", "pass", 1),
        ("race", "  /* tileprobe: ignore[padding, missing-sync] the copy is done */", "pass", 1),
        ("race", "  // tileprobe: ignore[padding]", "bug", 0),
        ("race", "  // tileprobe: ignored no longer", "bug", 0),
        ("formula", "  // tileprobe: ignore", "inconclusive", 1),
    ],
)
def test_a_comment_suppresses_the_finding_on_its_line(cli, squares, tmp_path, fault, comment, verdict, suppressed):
    squares(fault, comment)
    result = cli("debug", "test.py", "--sarif", "out.sarif")
    assert (result.report["verdict"], len(result.report["suppressed"])) == (verdict, suppressed)
    assert ("1 finding is suppressed" in result.report["summary"]) == bool(suppressed)
    assert sum("suppressions" in each for each in sarif_run(tmp_path / "out.sarif")["results"]) == suppressed


CONFIG = """\
[tool.tileprobe]
seed = 7
strict = true
include = ["common"]
define = {TILE = 256}
shape = [4, 64]

[tool.tileprobe.debug]
seed = 8
no_patch = true
no-experiments = true

[tool.tileprobe.dump.show]
all = true
"""


def test_pyproject_gives_defaults_and_the_command_line_wins(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text(CONFIG, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/pyproject.toml").write_text("[project]\nname = 'other'\n")
    monkeypatch.chdir(tmp_path / "inner")
    debug = parse(["debug", "t.py", "-I", "more", "--", "--seed", "1"])
    assert (debug.seed, debug.no_patch, debug.strict, debug.passed_on) == (8, True, True, ["--seed", "1"])
    assert (debug.include_dirs, debug.defines) == ([os.path.realpath(tmp_path / "common"), "more"], [("TILE", "256")])
    assert [parse(["run", "t.py", *more]).seed for more in ([], ["--seed", "9"], ["--no-config"])] == [7, 9, 0]
    assert not parse(["debug", "t.py", "--all-experiments"]).no_experiments
    assert parse(["compare", "a", "b"]).shape == "4,64"
    assert parse(["dump", "show", "a"]).all


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("sead = 1", "did you mean seed?"),
        ("seed = -1", "not a whole number"),
        ("strict = 'yes'", "true or false"),
        ("seed = true", "takes a value"),
        ("seed = ", "line 2"),
        ("debug.rtol = 1", "no option 'rtol'"),
    ],
)
def test_a_wrong_default_is_refused_with_its_file(cli, tmp_path, text, named):
    (tmp_path / "pyproject.toml").write_text(f"[tool.tileprobe]\n{text}\n")
    result = cli("debug", "test.py")
    assert result.status == 2 and "pyproject.toml" in result.stderr and named in result.stderr


@pytest.mark.parametrize(
    ("encoding", "named"), [("gbk", "line 2 is not UTF-8"), ("utf-16", "line 1 is not UTF-8"), ("utf-8", "locale")]
)
def test_defaults_that_cannot_be_spelt_are_not_passed_over(cli, tmp_path, encoding, named):
    (tmp_path / "pyproject.toml").write_text("[tool.tileprobe]\nhtml = '报告.html'\n", encoding=encoding)
    result = cli("debug", "test.py", env={"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0})
    assert result.status == 2 and "pyproject.toml" in result.stderr and named in result.stderr


def test_a_comparison_shows_itself_in_a_notebook():
    golden = np.ones((32, 64), np.float32)
    actual = golden.copy()
    actual[5, 9] = 3
    page = ElementTree.fromstring(tileprobe.compare(actual, golden)._repr_html_())
    assert "1 of 2048" in page.find("b").text and "[5, 9] is 3" in "".join(page.itertext())
    assert sum(cell.get("fill") != "gray" for cell in page.iter("rect")) == 1
