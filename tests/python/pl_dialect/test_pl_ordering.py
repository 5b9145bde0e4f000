"""`debug` on planted/ordering.py, with its mistakes and mended."""

import re
import shutil
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("planted") / "ordering.py"


@pytest.fixture
def debug(cli, tmp_path):
    shutil.copy(SOURCE, tmp_path / "test_ordering.py")
    return lambda mended: cli("debug", tmp_path, "--", "--tb=short", env={"MENDED": mended})


def test_each_mistake_is_found_at_its_line_and_nothing_else(debug):
    lines = enumerate(SOURCE.read_text().splitlines(), 1)
    marks = {(number, mark[1]) for number, line in lines if (mark := re.search(r"# @([\w-]+)$", line))}
    result = debug("")
    assert {(each["location"]["line"], each["cause"]) for each in result.report["findings"]} == marks, result.stdout


def test_the_mended_kernels_pass(debug):
    result = debug("1")
    assert (result.report["verdict"], result.report["findings"]) == ("pass", []), result.stdout
