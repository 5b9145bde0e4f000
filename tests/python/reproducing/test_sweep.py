"""`sweep`."""

import re

SQUARE_ROOT = """
import numpy as np
import pypto
import torch

ROWS, TILE = 16, 8
DTYPE, KERNEL_DTYPE = np.float32, pypto.DT_FP32

@pypto.frontend.jit
def root(x: pypto.Tensor([ROWS, 16], KERNEL_DTYPE), y: pypto.Tensor([ROWS, 16], KERNEL_DTYPE)):
    pypto.set_vec_tile_shapes(TILE, 16)
    for i in pypto.loop(ROWS // TILE):
        pypto.assemble(pypto.sqrt(pypto.view(x, [TILE, 16], [i * TILE, 0])), [i * TILE, 0], y)

x = np.random.default_rng(0).random((ROWS, 16)).astype(DTYPE)
y = np.empty_like(x)
root(torch.from_numpy(x), torch.from_numpy(y))
np.testing.assert_allclose(y, np.sqrt(x.reshape(-1, TILE, 16)).reshape(x.shape), rtol=1e-2, equal_nan=False)
"""


def results(report, name):
    (axis,) = (axis for axis in report["sweep"]["axes"] if axis["name"] == name)
    return {run["value"]: run["result"] for run in axis["runs"]}


def test_ascendc_fails_off_the_32_byte_block(cli, samples, fault_in):
    test = samples / "scale" / "check.py"
    test.write_text(test.read_text().replace("1003", "1024"))
    done = cli("sweep", "check.py", "--json", "report.json", cwd=test.parent)
    sizes = {int(size): result for size, result in results(done.report, "N").items()}
    assert {7, 8, 9, 63, 64, 65, 255, 256, 257} <= sizes.keys()
    assert sizes == {size: "fails" if size % 8 else "passes" for size in sizes}
    assert "not a multiple of 8" in done.report["sweep"]["axes"][0]["in_common"]
    assert (done.status, done.report["sweep"]["diagnosed"]) == (1, "N = 1")
    assert done.report["findings"][0]["location"] == fault_in("scale.cpp")
    assert "a tile + 1" in done.stdout


def test_hard_inputs_reach_the_kernel_and_the_reference(cli, samples, fault_in):
    test = samples / "softmax.py"
    test.write_text(test.read_text().replace("GAIN = 60.0", "GAIN = 1.0"))
    done = cli("sweep", "softmax.py", "--vary", "ROWS=7,9", "--json", "-")
    assert results(done.report, "ROWS") == {"7": "passes", "9": "passes"}
    assert [kind for kind, result in results(done.report, "hard inputs").items() if result != "passes"] == ["large"]
    assert (done.status, done.report["findings"][0]["location"]) == (1, fault_in("softmax.py"))


def test_where_the_test_is_invalid_the_kernel_does_not_fail(cli, tmp_path):
    (tmp_path / "root.py").write_text(SQUARE_ROOT)
    done = cli("sweep", "root.py", "--vary", "ROWS", "--vary", "DTYPE", "--vary", "KERNEL_DTYPE", "--json", "-")
    rows = results(done.report, "ROWS")
    assert (rows["8"], rows["9"], rows["32"]) == ("passes", "invalid", "passes")
    assert results(done.report, "DTYPE, KERNEL_DTYPE") == {"fp32": "passes", "fp16": "passes"}
    assert results(done.report, "hard inputs")["negative"] == "invalid"
    assert done.status == 0


def test_without_names_it_is_inconclusive(cli, samples):
    test = samples / "scale" / "check.py"
    test.write_text(re.sub(r"\bN\b", "64", test.read_text().replace("N = 1003", "")))
    done = cli("sweep", "check.py", "--json", "-", cwd=test.parent)
    assert (done.status, "no named size" in done.report["summary"]) == (3, True)
    assert cli("sweep", "check.py", "--vary", "N", cwd=test.parent).status == 2
