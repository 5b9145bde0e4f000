from pathlib import Path

import pytest

import tileprobe

KERNELS = Path(tileprobe.__file__).with_name("doctor") / "kernels"
MUL = "Mul(results, values, values, kShare);"


@pytest.fixture
def squares(tmp_path):
    """Writes test.py and squares.cpp, with a fault if one is named. Gives the line of the multiplication."""

    def write(fault=None, comment=""):
        source = (KERNELS / "squares.cpp").read_text()
        line = source[: source.index(MUL)].count("\n") + 1
        changes = {
            None: [],
            "race": [("in.EnQue(values);", ""), ("values = in.DeQue<float>();", "")],
            "formula": [("Mul(", "Add(")],
            "typo": [("Mul(results", "Mul(result")],
            "hang": [(MUL, "while (kShare) {}")],
        }
        source = source.replace(MUL, MUL + comment)
        for old, new in changes[fault]:
            source = source.replace(old, new)
        (tmp_path / "squares.cpp").write_text(source)
        (tmp_path / "test.py").write_text((KERNELS / "ascendc_test.py").read_text())
        return line

    return write
