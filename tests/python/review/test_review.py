"""The code review, --watch, --markdown and explain."""

import re

import numpy as np
import pytest

RISKY = """\
import pypto
import torch

X = pypto.Tensor([64, 64], pypto.DT_FP16)
ROW = pypto.Tensor([1, 64], pypto.DT_FP16)
WIDE = pypto.Tensor([64, 64], pypto.DT_FP32)


@pypto.frontend.jit
def kernel(x: X, total: ROW, shares: WIDE, units: WIDE, large: X):
    pypto.set_vec_tile_shapes(16, 64)
    running = pypto.full([1, 64], 0.0, pypto.DT_FP16)
    for row in pypto.loop(64):
        running[:] = running + x[row : row + 1, :]  # sum
    total[:] = running
    wide = pypto.cast(x, pypto.DT_FP32)
    weights = pypto.exp(wide SHIFT)  # exp
    shares[:] = weights / pypto.sum(weights, -1, keepdim=True)
    units[:] = wide / pypto.sqrt(pypto.sum(wide * wide, -1, keepdim=True) FLOOR)  # divisor
    large[:] = pypto.cast(wide * SCALE, pypto.DT_FP16)  # limit


x = (torch.arange(64 * 64).reshape(64, 64) % 7 + 1).half()
outputs = [torch.empty(1, 64).half(), torch.empty(64, 64), torch.empty(64, 64), torch.empty(64, 64).half()]
kernel(x, *outputs)
torch.testing.assert_close(outputs[1], x.float().softmax(-1))
"""

KERNEL = """\
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y) {
  GlobalTensor<float> in, out;
  in.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * 32);
  out.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * 32);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, 64);
  LocalTensor<float> local = buffer.Get<float>();
  for (int tile = 0; tile < 2; tile++) {
    DataCopy(local, in[tile * 16], 16);
    PipeBarrier<PIPE_ALL>();  // barrier
    Muls(local, local, 2.0f, 16);  // watched
    PipeBarrier<PIPE_ALL>();
    DataCopy(out[tile * 16], local, 16);
    PipeBarrier<PIPE_ALL>();
  }
  printf("done\\n");  // print
}
"""

KERNEL_TEST = """\
import numpy as np
from tileprobe import ascendc

x, y = np.arange(64, dtype=np.float32), np.empty(LENGTH, np.float32)
ascendc.compile("kernel.cpp").twice[2](x, y)
np.testing.assert_equal(y, np.resize(2 * x, LENGTH))
"""


def line_of(text, mark):
    return next(number for number, line in enumerate(text.splitlines(), 1) if line.endswith(mark))


def noted(report):
    return {(note["cause"], note["location"]["line"]) for note in report["notes"]}


@pytest.fixture
def ascendc_test(tmp_path):
    def write(length=64, name="kernel.cpp"):
        (tmp_path / name).write_text(KERNEL)
        (tmp_path / "test.py").write_text(KERNEL_TEST.replace("LENGTH", str(length)).replace("kernel.cpp", name))

    return write


def test_risks_are_noted_in_order_and_change_no_verdict(cli, tmp_path):
    (tmp_path / "test.py").write_text(RISKY.replace(" SHIFT", "").replace(" FLOOR", "").replace("SCALE", "8000.0"))
    report = cli("debug", "test.py", "--watch", f"test.py:{line_of(RISKY, '# sum')}", "--tile", 2).report
    assert report["verdict"] == "pass"
    marks = [("low-precision", "sum"), ("overflow", "exp"), ("domain", "divisor"), ("overflow", "limit")]
    assert noted(report) == {(cause, line_of(RISKY, "# " + mark)) for cause, mark in marks}
    risks = [note["evidence"]["risk"] for note in report["notes"]]
    assert risks == sorted(risks, reverse=True)
    rows = np.arange(64 * 64).reshape(64, 64) % 7 + 1
    assert report["watched"][-1]["result"]["values"] == list(rows[:3].sum(0))


def test_guarded_code_gets_no_note(cli, tmp_path):
    safe = RISKY.replace("SHIFT", "- pypto.amax(wide, -1, keepdim=True)").replace("FLOOR", "+ 1e-6")
    (tmp_path / "test.py").write_text(safe.replace("SCALE", "8.0").replace("loop(64)", "loop(4)"))
    assert cli("debug", "test.py").report["notes"] == []


def test_watch_and_leftovers_in_ascendc(cli, ascendc_test):
    ascendc_test()
    watched = f"kernel.cpp:{line_of(KERNEL, '// watched')}"
    result = cli("debug", "test.py", "--watch", watched, "--watch", "kernel.cpp:2", "--core", 1, "--tile", 1)
    assert result.report["verdict"] == "pass"
    assert {("missing-sync", line_of(KERNEL, "// barrier")), ("api-misuse", line_of(KERNEL, "// print"))} <= noted(
        result.report
    )
    (sighting,) = result.report["watched"]
    assert sighting["operands"][0]["values"] == list(range(48, 64))
    assert sighting["result"]["values"] == list(range(96, 128, 2))
    assert "96 98 100" in result.stdout
    assert any("nothing to watch" in text and ":2:" in text for text in result.report["assumptions"])


def test_markdown_has_every_part_and_keeps_names_as_text(cli, tmp_path, ascendc_test):
    ascendc_test(length=80, name="<b>[k](x)*.cpp")
    assert cli("debug", "test.py", "--no-patch", "--markdown", "report.md").status == 1
    document = (tmp_path / "report.md").read_text()
    assert re.findall("^## (.*)", document, re.M) == ["Problem", "Root cause", "Fix", "Verification", "Lessons"]
    assert "unwritten-output" in document
    assert document.partition("## Lessons")[2].count("\n- ") >= 2
    prose = re.sub("```.*?```", "", document, flags=re.S)
    assert not re.search(r"(?<!\\)<b|(?<!\\)\[k", prose)


@pytest.mark.parametrize("flags", [["--markdown", "test.py"], ["--markdown", "no/such.md"], ["--watch", "kernel.cpp"]])
def test_wrong_flags_are_refused(cli, tmp_path, ascendc_test, flags):
    ascendc_test()
    assert cli("debug", "test.py", *flags).status == 2
    assert (tmp_path / "test.py").read_text().startswith("import")


def test_explain(cli):
    causes = re.findall(r"^([a-z-]+)  ", cli("explain").stdout, re.M)
    assert len(causes) == 31
    story = cli("explain", "Round_Mode").stdout
    assert story.startswith("round-mode") and "CAST_RINT" in story and "example" in story
    refusal = cli("explain", "gremlins")
    assert refusal.status == 2 and "gremlins" in refusal.stderr
