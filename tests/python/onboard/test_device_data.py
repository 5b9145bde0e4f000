"""`debug --device-data` and `torch.npu.set_dump`, through the command."""

import json
import runpy
import struct
from pathlib import Path

import numpy as np
import pytest

from tileprobe import _core

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/pl/device_data"

KERNEL = """\
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void square(GM_ADDR x, GM_ADDR y) {
  GlobalTensor<half> in, out;
  in.SetGlobalBuffer((__gm__ half*)x + GetBlockIdx() * 64);
  out.SetGlobalBuffer((__gm__ half*)y + GetBlockIdx() * 64);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, 128);
  LocalTensor<half> tile = buffer.Get<half>();
  for (int i = 0; i < 2; ++i) {
    DataCopy(tile, in[i * 32], 32);
    PipeBarrier<PIPE_ALL>();
    DumpTensor(tile, 1, 32);
    Mul(tile, tile, tile, 32);  // squares
    Sqrt(tile, tile, 32);  // roots
    DumpTensor(tile, 2, 40);
    PipeBarrier<PIPE_ALL>();
    DataCopy(out[i * 32], tile, 32);
    PipeBarrier<PIPE_ALL>();
  }
}
"""

TEST = """\
import sys
import numpy as np
from tileprobe import _core, ascendc

if len(sys.argv) > 1:
    _core.onboard.start_dumping("acl.json", False)
x = (np.random.default_rng(len(sys.argv)).uniform(1, 2, 128) * float([*sys.argv, 1][1])).astype(np.float16)
y = np.empty_like(x)
ascendc.compile("kernel.cpp").square[2](x, y)
np.testing.assert_allclose(y, x, rtol=1e-3)
"""


def line_of(mark, text=KERNEL):
    return next(number for number, line in enumerate(text.splitlines(), 1) if mark in line)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "kernel.cpp").write_text(KERNEL)
    (tmp_path / "test.py").write_text(TEST)
    config = {"dump": {"dump_path": "dump", "dump_mode": "all", "dump_op_switch": "on"}}
    (tmp_path / "acl.json").write_text(json.dumps(config), encoding="utf-8-sig")
    return tmp_path


def operator_dump(cli, project, scale):
    cli("run", "test.py", "--", scale)
    (path,) = project.glob("dump/*/0/square.square.*")
    return path


def change_output(path, change):
    data = path.read_bytes()
    path.write_bytes(data[:-256] + change(np.frombuffer(data[-256:], np.uint16).copy()).tobytes())


def test_worked_case_5(cli, tmp_path):
    play = runpy.run_path(EXAMPLE / "device.py")["run"]
    play(tmp_path / "dump")
    (finding,) = cli("debug", EXAMPLE / "test.py", "--device-data", "dump").report["findings"]
    assert (finding["cause"], finding["evidence"]["task"]) == ("device-data", f"task0x{2:016x}")
    source = EXAMPLE / "test.py"
    assert finding["location"] == {"file": str(source), "line": line_of("pl.exp", source.read_text())}
    assert finding["seen"].startswith("8 of 512 elements") and finding["evidence"]["device"] == 0

    play(tmp_path / "dump", "none")
    assert cli("debug", EXAMPLE / "test.py", "--device-data", "dump").report["verdict"] == "pass"


def test_a_pasted_log_is_matched_by_core_desc_and_occurrence(cli, project):
    lines = cli("run", "test.py", "--", "1").stdout.splitlines()
    log = project / "device.log"
    log.write_text("host starts\r\n" + "\r\n".join(lines))
    assert cli("debug", "test.py", "--device-data", log).report["verdict"] == "pass"

    at = [i for i, line in enumerate(lines) if "Block 1]" in line and "desc=2" in line][1] + 1
    lines[at] = "[9" + lines[at][2:]
    log.write_text("\n".join(lines))
    (finding,) = cli("debug", "test.py", "--device-data", log).report["findings"]
    assert finding["location"]["line"] == line_of("roots")
    assert [finding["evidence"][key] for key in ("core", "desc", "occurrence", "index")] == [1, 2, 1, "[0]"]


def test_an_operator_dump_tells_the_device_from_rounding(cli, project):
    path = operator_dump(cli, project, "1")
    assert cli("debug", "test.py", "--device-data", "dump").report["verdict"] == "pass"

    change_output(path, lambda bits: bits + 2)
    report = cli("debug", "test.py", "--device-data", "dump").report
    assert (report["verdict"], report["findings"][0]["cause"]) == ("acceptable", "tolerance")

    change_output(path, lambda bits: bits * (np.arange(128) < 120).astype(np.uint16))
    (finding,) = cli("debug", "test.py", "--device-data", path).report["findings"]
    assert (finding["cause"], finding["evidence"]["core"]) == ("device-data", 1)
    assert finding["seen"].startswith("8 of 128")


def test_a_kernel_that_fails_only_on_the_devices_inputs_gets_a_normal_finding(cli, project):
    operator_dump(cli, project, "300")
    (finding,) = cli("debug", "test.py", "--device-data", "dump").report["findings"]
    assert (finding["cause"], finding["location"]["line"]) == ("overflow", line_of("squares"))


def test_a_folder_without_dumps_is_refused(cli, project):
    (project / "empty").mkdir()
    result = cli("debug", "test.py", "--device-data", "empty")
    assert result.status == 2 and "empty" in result.stderr


DUMPING = """\
import json, pypto, torch, torch_npu

@pypto.frontend.jit
def divide(a: pypto.Tensor(), b: pypto.Tensor(), out: pypto.Tensor()):
    pypto.set_vec_tile_shapes(4, 8)
    out[:] = a / b

a = torch.arange(32.0).reshape(4, 8).npu()
out = torch.empty(4, 8, device="npu")
on = {"dump_op_switch": "on"}
for name, more in dict(all=on | {"dump_mode": "all"}, output=on, off={}, debug={"dump_debug": "on"}).items():
    with open("acl.json", "w") as file:
        json.dump({"dump": {"dump_path": name} | more}, file)
    torch.npu.init_dump()
    torch.npu.set_dump("acl.json")
    divide(a, a * 0 + 2, out)
    divide(a + 1, a * 0, out)
    torch.npu.finalize_dump()
    divide(a, a + 1, out)
"""


def test_each_launch_writes_the_operator_dump_that_acl_json_asks_for(cli, tmp_path):
    (tmp_path / "test.py").write_text(DUMPING)
    result = cli("run", "test.py")
    assert result.status == 0 and "`dump_op_switch` is off" in result.stderr
    files = {name: sorted(tmp_path.glob(f"{name}/*/0/*")) for name in ("all", "output", "off", "debug")}
    assert [len(each) for each in files.values()] == [2, 2, 0, 1]
    assert files["all"][0].name.startswith("TENSOR_divide.TENSOR_divide.0.0.")

    def payload(path):
        data = path.read_bytes()
        return np.frombuffer(data, np.float32, offset=8 + struct.unpack_from("<Q", data)[0])

    ramp = np.arange(32.0)
    np.testing.assert_array_equal(payload(files["all"][0]), [*ramp, *[2] * 32, *ramp / 2])
    np.testing.assert_array_equal(payload(files["output"][0]), ramp / 2)
    np.testing.assert_array_equal(payload(files["debug"][0]), [*ramp + 1, *[0] * 32, *[np.inf] * 32])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('{"dump": {"dump_path": "d", "dump_mod": "all"}}', "dump_mod"),
        ('{"dump": {"dump_path": "d", "dump_mode": "both"}}', "both"),
        ('{"dump": {"dump_path": "d", "dump_op_switch": true}}', "dump_op_switch"),
        ('{"dump": {"dump_path": "d", "dump_op_switch": "on", "dump_debug": "on"}}', "cannot both"),
        ('{"dump": {"dump_mode": "all"}}', "dump_path"),
        ('{"dump_path": "d"}', "`dump`"),
        ('{"dump": {\n"dump_path": "d",}}', "line 2"),
        ("[" * 1000, "deeper"),
        ("", "not JSON"),
    ],
)
def test_a_wrong_acl_json_is_refused_by_name(tmp_path, text, named):
    (tmp_path / "acl.json").write_text(text)
    with pytest.raises(_core.InputError, match=named):
        _core.onboard.start_dumping(tmp_path / "acl.json", True)
