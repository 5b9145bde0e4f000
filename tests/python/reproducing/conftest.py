import shutil
from pathlib import Path

import pytest


@pytest.fixture
def samples(tmp_path):
    """A copy of the sample tests, in which the command runs."""
    shutil.copytree(Path(__file__).with_name("samples"), tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def fault_in():
    """The line of a sample that is marked as at fault."""

    def line(name):
        lines = next(Path(__file__).with_name("samples").rglob(name)).read_text().splitlines()
        return {"file": name, "line": next(i for i, text in enumerate(lines, 1) if text.endswith("at fault"))}

    return line
