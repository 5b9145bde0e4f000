"""Each folder here holds a correct kernel and its test. The tests plant one fault in a copy, by replacing text."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Outcome:
    folder: Path
    status: int
    report: dict

    def mark_at(self, location):
        """The name after the @ in the comment on that line."""
        line = (self.folder / location["file"]).read_text().splitlines()[location["line"] - 1]
        return line.rpartition("@")[2]

    def listed(self, kind, keep=None):
        return [(finding["cause"], self.mark_at(finding["location"])) for finding in filter(keep, self.report[kind])]

    @property
    def findings(self):
        return self.listed("findings")

    @property
    def notes(self):
        """Those of the checks. The code review's, which have a risk, are tested apart."""
        return self.listed("notes", lambda note: "risk" not in note["evidence"])


@pytest.fixture
def debug(cli, tmp_path):
    def run(name, *edits, flags=()):
        shutil.copytree(Path(__file__).with_name(name), tmp_path, dirs_exist_ok=True)
        for old, new in edits:
            (file,) = [path for path in (tmp_path / "kernel.cpp", tmp_path / "test.py") if old in path.read_text()]
            file.write_text(file.read_text().replace(old, new))
        result = cli("debug", "test.py", "--no-patch", "--no-experiments", *flags)
        assert result.report, result.stderr
        print(result.stdout, result.stderr)
        return Outcome(tmp_path, result.status, result.report)

    return run
