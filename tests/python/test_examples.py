"""The examples do what their comments and the README say."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def test_the_demo_shows_the_report_of_the_readme(command):
    demo = subprocess.run(
        [ROOT / "scripts/demo"], env=os.environ | {"TILEPROBE": command}, capture_output=True, text=True
    )
    assert demo.returncode == 0, demo.stderr
    shown = (ROOT / "README.md").read_text().split("```text\n")[1].split("```")[0]
    assert [line for line in shown.splitlines() if line not in demo.stdout] == []


def test_a_race_is_a_bug_although_the_numbers_are_right(cli, tmp_path):
    source = ROOT / "examples/missing_sync/main.asc"
    faulty = cli("debug", source, full=True)
    (finding,) = faulty.report["findings"]
    assert "0 of 1024 elements are wrong" in faulty.stdout
    assert finding["cause"] == "missing-sync"
    assert "Mul(" in source.read_text().splitlines()[finding["location"]["line"] - 1]

    (tmp_path / "main.asc").write_text(
        source.read_text().replace("  // in.", "  in.").replace("  // values", "  values")
    )
    assert cli("debug", "main.asc").report["verdict"] == "pass"


@pytest.mark.parametrize("language", ["ascendc", "pypto", "pl"])
def test_the_shared_cases_are_solved(shared, command, language):
    score = subprocess.run(
        [shared / "tools/score", "--only", language],
        env=os.environ | {"PATH": f"{Path(command).parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert score.returncode == 0, score.stdout
