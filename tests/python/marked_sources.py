"""Sources whose lines are named by `// @name` comments, and the compilers to build them with."""

import shutil
from pathlib import Path

import pytest

SOURCES = Path(__file__).with_name("sources")

COMPILERS = [
    pytest.param(name, marks=pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed"))
    for name in ("g++", "clang++")
]


def line_of(source, mark):
    (number,) = [n for n, text in enumerate(source.read_text().splitlines(), 1) if text.endswith(f"// @{mark}")]
    return number


def copy_to_awkward_folder(name, tmp_path_factory):
    return Path(shutil.copy(SOURCES / name, tmp_path_factory.mktemp("算子 $(x) 'a'")))
