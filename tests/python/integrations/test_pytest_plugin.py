"""`pytest --tileprobe`."""

import subprocess
import sys

SUITE = """\
import numpy as np
import pytest


def launch():
    from tileprobe import ascendc

    x = np.random.rand(128).astype(np.float32)
    y = np.empty_like(x)
    ascendc.compile("squares.cpp").squares[2](x, y)
    return x, y


@pytest.mark.parametrize("name", ["a b"])
def test_squares(name):
    x, y = launch()
    np.testing.assert_array_equal(y, x * x)


def test_unrelated():
    assert 1 == 2
"""


def run_pytest(folder, *options):
    (folder / "pyproject.toml").write_text("[tool.tileprobe]\nno-patch = true\nno-experiments = true\n")
    return subprocess.run([sys.executable, "-m", "pytest", *options], cwd=folder, capture_output=True, text=True)


def test_the_diagnosis_stands_under_the_failure(squares, tmp_path):
    line = squares("formula")
    (tmp_path / "test_suite.py").write_text(SUITE)
    (tmp_path / "conftest.py").write_text("import pypto\n")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --tileprobe\n")
    squared, unrelated = run_pytest(tmp_path, "test_suite.py").stdout.split("_ test_unrelated _")
    assert "bug[formula]" in squared and f"squares.cpp:{line}" in squared
    assert "verdict" not in unrelated and "2 failed" in unrelated


def test_a_race_fails_a_test_whose_numbers_are_right_unless_it_is_suppressed(squares, tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)
    squares("race")
    done = run_pytest(tmp_path, "--tileprobe", "-k", "squares")
    assert done.returncode == 1 and "bug[missing-sync]" in done.stdout
    squares("race", "  // tileprobe: ignore")
    assert run_pytest(tmp_path, "--tileprobe", "-k", "squares").returncode == 0


def test_without_the_flag_the_plugin_does_nothing(tmp_path):
    (tmp_path / "test_suite.py").write_text(
        "import sys, importlib.util\n"
        "def test_untouched():\n"
        "    assert importlib.util.find_spec('pypto') is None\n"
        "    assert {name for name in sys.modules if 'tileprobe' in name} == {'tileprobe', 'tileprobe.pytest_plugin'}\n"
    )
    done = run_pytest(tmp_path)
    assert done.returncode == 0, done.stdout
