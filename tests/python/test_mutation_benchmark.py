"""The benchmark in bench/mutation plants faults, labels them and scores them."""

import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "bench" / "mutation" / "run.py"


def benchmark(*words):
    return subprocess.run([sys.executable, SCRIPT, *words], check=True, capture_output=True, text=True).stdout


def test_a_factor_that_is_loaded_transposed_is_blamed_where_it_is_loaded(tmp_path):
    names = ["ascendc_cube_mmad.cube-layout.2d432", "ascendc_cube_quant_matmul.cube-layout.75e38"]
    table = benchmark(*names, "--no-patch", "--no-experiments", "--markdown", f"--json={tmp_path / 'results.json'}")
    assert "| verdict, cause and line right | 2 of 2 | 100% |" in table


def test_a_right_step_is_not_blamed_because_a_second_mistake_there_would_cancel_the_first(tmp_path):
    flags = ["--no-trial-edits", "--no-patch", "--no-experiments", "--markdown", f"--json={tmp_path / 'results.json'}"]
    assert "| verdict, cause and line right | 1 of 1 | 100% |" in benchmark(
        "ascendc_online_softmax.guard.6fc58", *flags
    )


def test_mutants_are_scored_and_can_be_kept(tmp_path):
    results_file = tmp_path / "results.json"
    choice = ["--kernel=pypto_gelu", "--kernel=ascendc_swiglu", "--kind=correct", "--kind=queue", "--kind=round-mode"]
    table = benchmark(*choice, "--per-kind=1", "--no-patch", "--no-experiments", "--markdown", f"--json={results_file}")

    results = {result["kind"]: result for result in json.loads(results_file.read_text())["results"]}
    assert {kind: result["said"] for kind, result in results.items()} == {
        "correct": "pass",
        "queue": "bug",
        "round-mode": "bug",
    }
    assert "| verdict, cause and line right | 2 of 2 | 100% |" in table

    name = results["round-mode"]["name"]
    benchmark(name, f"--keep={tmp_path}")
    (fault,) = json.loads((tmp_path / name / "expect.json").read_text())["faults"]
    ((file, line),) = fault["lines"]
    assert fault["causes"] == ["round-mode"]
    assert (
        f"\n-{(tmp_path / name / file).read_text().splitlines()[line - 1]}\n"
        in (tmp_path / name / "fix.diff").read_text()
    )
