import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def test_the_manual_lists_exactly_the_checks_that_exist():
    in_code = re.findall(r'Check k\w+(?:\{| = note\()"([\w-]+)"', (ROOT / "src/trace/check.h").read_text())
    sections = (ROOT / "docs/checks.md").read_text().split("\n## ")
    tables = "".join(section for section in sections if section.startswith(("Faults seen", "Notes")))
    assert len(in_code) > 20
    assert sorted(re.findall(r"^\| `([\w-]+)` \|", tables, re.MULTILINE)) == sorted(in_code)
