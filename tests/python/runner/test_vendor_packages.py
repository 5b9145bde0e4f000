"""`pypto` and `torch_npu` as a test sees them under `run` and `debug`."""

import subprocess
import sys
from pathlib import Path

import pytest

KERNELS = Path(__file__).with_name("kernels.cpp")

IMPORTS = """\
import os, sys
assert "torch" not in sys.modules and os.environ["TILE_FWK_DEVICE_ID"] == "0"
import torch_npu.npu, tileprobe.torch_npu
from torchair.configs.compiler_config import CompilerConfig
import torch
assert torch_npu is tileprobe.torch_npu and torch.npu is torch_npu.npu
assert torch.empty(2, dtype=torch.int32, device="npu").min() > 0x50000000
print(torch.npu.get_soc_version())
"""

ON_DEVICE = f"""\
import torch
from tileprobe import ascendc
scale = ascendc.compile({str(KERNELS)!r}).scale[1]
x = torch.rand(64, device="npu")
"""


def test_installing_shadows_nothing():
    probe = "import importlib.util as u, tileprobe; print(u.find_spec('pypto'), u.find_spec('torch_npu'))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "None None\n"


def test_both_names_reach_one_module(cli, tmp_path):
    (tmp_path / "test.py").write_text(IMPORTS)
    result = cli("run", "test.py", "--soc", "950")
    assert (result.status, result.stdout) == (0, "260\n"), result.stderr


def test_a_child_process_has_the_device_and_its_own_sitecustomize(cli, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("import os; os.environ['SEEN_BY'] = str(os.getpid())")
    child = "import os, torch; print(torch.npu.get_soc_version(), os.environ['SEEN_BY'] == str(os.getpid()))"
    (tmp_path / "test.py").write_text(f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {child!r}])")
    result = cli("run", "test.py", "--soc", "910B3", env={"PYTHONPATH": tmp_path / "site"})
    assert (result.stdout, result.stderr) == ("223 True\n", "")


def test_a_replayed_launch_passes_until_something_unsupported_is_caught(cli, tmp_path):
    (tmp_path / "test.py").write_text(
        ON_DEVICE
        + """\
y, graph = torch.empty_like(x), torch.npu.NPUGraph()
with torch.npu.graph(graph):
    scale(x, y, 64, 2.0)
x += 1
graph.replay()
torch.testing.assert_close(y, x * 2)
try:
    import torch_npu.contrib
except ImportError:
    pass
"""
    )
    report = cli("debug", "test.py").report
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    assert [(o["kind"], o["location"]["line"]) for o in report["obstacles"]] == [("unsupported", 12)]


@pytest.mark.parametrize(
    ("y", "check"),
    [
        ("torch.empty(64).index_fill_(0, torch.arange(8), 0).npu()", "torch.allclose(y, golden)"),
        ("torch.empty(64, dtype=torch.float64).to(x)", "(y - golden).abs().max() < 1e-3"),
    ],
)
def test_empty_memory_stays_unwritten_on_its_way_to_the_device(cli, tmp_path, y, check):
    (tmp_path / "test.py").write_text(f"{ON_DEVICE}y, golden = {y}, x * 2\nscale(x, y, 32, 2.0)\nassert {check}")
    assert [finding["cause"] for finding in cli("debug", "test.py").report["findings"]] == ["unwritten-output"]


def test_a_suite_reports_what_is_unsupported_and_what_is_rejected(cli, tmp_path):
    (tmp_path / "test_it.py").write_text("""\
import pypto, pytest, torch
from pypto.tensor import Tensor
assert pypto.tensor is Tensor
@pypto.jit
def add(a: Tensor(), b: Tensor()):
    pypto.set_vec_tile_shapes(8)
    b[:] = a + b
def test_passes():
    add(torch.ones(8).npu(), torch.ones(8).npu())
def test_skips():
    try:
        torch.npu.mstx.mark("here")
    except Exception:
        pytest.skip("no marks")
def test_mixes_types():
    add(torch.ones(8).npu(), torch.ones(8).half().npu())
""")
    report = cli("debug", "test_it.py").report
    assert (report["verdict"], report["launches"]) == ("inconclusive", 1)
    assert [(o["kind"], o["location"]["line"]) for o in report["obstacles"]] == [("unsupported", 12), ("exception", 7)]
    assert "ErrCode" in report["obstacles"][1]["message"]
