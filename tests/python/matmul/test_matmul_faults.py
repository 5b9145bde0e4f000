"""`debug` traces each mistake of planted.cpp to its line."""

import shutil
from pathlib import Path

from marked_sources import line_of

KERNEL = Path(__file__).with_name("planted.cpp")
CAUSES = {
    "long-tail": "out-of-bounds",
    "no-tail": "out-of-bounds",
    "short-tail": "wrong-length",
    "narrow-tail": "wrong-length",
    "offset-of-a": "wrong-offset",
    "offset-of-b": "wrong-offset",
    "offset-of-bias": "wrong-offset",
    "offset-of-c": "core-overlap",
    "transposed": "wrong-offset",
}


def test_each_mistake_is_found_at_its_line_and_nothing_else_is_accused(cli, tmp_path):
    shutil.copy(KERNEL, tmp_path)
    shutil.copy(KERNEL.with_name("planted_matmul.py"), tmp_path / "test_product.py")
    report = cli("debug", tmp_path, "--", "--tb=no").report
    findings = report["findings"]
    found = {(Path(each["location"]["file"]).name, each["location"]["line"], each["cause"]): each for each in findings}
    assert set(found) == {(KERNEL.name, line_of(KERNEL, mark), cause) for mark, cause in CAUSES.items()}
    assert all(each["confirmed"] for each in findings)
    assert "as its transpose" in found[KERNEL.name, line_of(KERNEL, "transposed"), "wrong-offset"]["message"]
    # No experiment on the kernel can add a bias that it never reads, so that stays a suspicion.
    assert [(each["location"]["line"], each["cause"]) for each in report["notes"]] == [
        (line_of(KERNEL, "no-bias"), "formula")
    ]
