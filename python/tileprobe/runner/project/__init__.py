"""Native projects: a C++ main, with the scripts that make its data and check its results."""

from tileprobe.runner.project.layout import find
from tileprobe.runner.project.steps import run

__all__ = ["find", "run"]
