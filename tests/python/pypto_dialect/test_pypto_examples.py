"""The PyPTO examples do what their comments say."""

from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[3] / "examples/pypto"
FAULTY = EXAMPLES / "column_mean.py"


def test_the_sound_examples_and_the_repaired_one_pass(cli, tmp_path):
    before, argument = FAULTY.read_text().split(")  # valid_shape=")
    (tmp_path / "repaired.py").write_text(before + ", valid_shape=" + argument.replace("\n", ")\n", 1))
    scripts = [str(path) for path in EXAMPLES.glob("*.py") if path != FAULTY] + ["repaired.py"]
    (tmp_path / "all.py").write_text(f"import runpy\nfor script in {scripts}:\n    runpy.run_path(script)\n")

    done = cli("debug", "all.py")
    assert (done.report["verdict"], done.report["findings"]) == ("pass", []), done.stdout + done.stderr
    assert done.stdout.count("rows match") == 3
    assert "layer norm matches" in done.stdout
    assert "attention matches" in done.stdout


def test_the_planted_fault_is_found_at_its_line(cli):
    (finding,) = cli("debug", FAULTY).report["findings"]
    assert finding["cause"] == "padding"
    assert "pypto.reshape(" in FAULTY.read_text().splitlines()[finding["location"]["line"] - 1]
