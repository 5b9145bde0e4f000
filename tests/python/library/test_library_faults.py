"""`debug` traces each mistake of planted_calls.cpp to the user's call."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from marked_sources import line_of

from tileprobe import ascendc

KERNEL = Path(__file__).with_name("planted_calls.cpp")
CAUSES = {
    "no-wait": "missing-sync",
    "ragged-rows": "misaligned",
    "other-function": "formula",
    "live-scratch": "clobbered-source",
    "other-axis": "api-misuse",
    "long-source": "out-of-bounds",
    "short-count": "wrong-length",
    "in-place": "clobbered-source",
    "padding": "wrong-length",
    "full-ub": "buffer-capacity",
}


@pytest.fixture(scope="module")
def module():
    return ascendc.compile(KERNEL)


def test_each_mistake_is_found_at_its_call_and_nothing_else_is_accused(cli, tmp_path):
    shutil.copy(KERNEL, tmp_path)
    shutil.copy(KERNEL.with_name("planted_library.py"), tmp_path / "test_rows.py")
    # Trial edits would find that another value of `mistake` mends every case.
    findings = cli("debug", tmp_path, "--", "--tb=no", env={"TILEPROBE_NO_TRIAL_EDITS": 1}).report["findings"]
    found = {(Path(each["location"]["file"]).name, each["location"]["line"], each["cause"]) for each in findings}
    assert found == {(KERNEL.name, line_of(KERNEL, mark), cause) for mark, cause in CAUSES.items()}


SCANS = """
import numpy as np
from tileprobe import ascendc
x = np.random.default_rng(0).standard_normal((8, 32)).astype(np.float32)
golden_means = x.mean(1, dtype=np.float64).astype(np.float32)
golden_sums = np.array(x.cumsum(1).tolist(), np.float32) * np.float32(1.000001)
means, sums = np.empty(8, np.float32), np.empty((8, 32), np.float32)
ascendc.compile(KERNEL).scans[1](x, means, sums)
assert abs(means - golden_means).max() < 1e-5 and abs(sums - golden_sums).max() < 1e-3
"""


def test_a_wrong_option_is_found_although_another_output_is_closer_to_its_golden(cli, tmp_path):
    (tmp_path / "test.py").write_text(SCANS.replace("KERNEL", repr(str(KERNEL))))
    report = cli("debug", "test.py").report
    (finding,) = report["findings"]
    assert "`golden_sums`" in report["comparisons"][0]["golden_source"]
    assert (finding["location"]["line"], finding["fix"]) == (line_of(KERNEL, "scans-down"), "make the isLastAxis true")


def test_a_fill_without_a_vector_core_does_nothing_and_is_noted(cli, tmp_path):
    (tmp_path / "test.py").write_text(
        "import numpy as np\nfrom tileprobe import ascendc\ny = np.ones(256, np.float32)\n"
        f"ascendc.compile({str(KERNEL)!r}).fills_on_cube[1](y)\nassert y.all()\n"
    )
    (note,) = cli("debug", "test.py").report["notes"]
    assert note["message"] == "Fill needs a vector core, and this launch starts none"


@pytest.mark.parametrize(("gives_infinity", "expected"), [(1, np.inf), (0, 65504)])
def test_a_call_follows_the_overflow_mode(module, gives_infinity, expected):
    y = np.zeros(1, np.float32)
    module.overflows[1](y, gives_infinity)
    assert y[0] == expected
