"""A PyPTO kernel beside the .tdump files of a device that is unlike the simulator."""

import inspect
import json

import numpy as np
import pytest
import torch
from played_device import COLUMNS, DEPTH, ROWS, Device, inputs

import tileprobe.pypto as pypto
from tileprobe import _core

FAULTS = {
    "scaled": lambda tile: tile * 1.05,
    "zeros": np.zeros_like,
    "shifted": lambda tile: np.roll(tile, 1, axis=1),
    "one element": lambda tile: tile + (np.arange(tile.size) == 29).reshape(tile.shape),
    "not a number": lambda tile: np.where(np.arange(tile.shape[1]) < 4, np.nan, tile),
}


def layer(x: pypto.Tensor(), w: pypto.Tensor(), gate: pypto.Tensor(), bias: pypto.Tensor(), out: pypto.Tensor()):
    pypto.set_cube_tile_shapes([16, 16], [32, 32], [16, 16])
    pypto.set_vec_tile_shapes(16, 16)
    for i in pypto.loop(3):
        valid = (ROWS - i * 16).min(16)
        rows = pypto.view(x, [16, DEPTH], [i * 16, 0], valid_shape=[valid, DEPTH])
        gates = pypto.view(gate, [16, COLUMNS], [i * 16, 0], valid_shape=[valid, COLUMNS])
        biases = pypto.view(bias, [16, COLUMNS], [i * 16, 0], valid_shape=[valid, COLUMNS])
        product = pypto.matmul(rows, w, pypto.DT_FP32)  # product
        scores = product * gates - biases  # scores
        powers = pypto.exp(scores - pypto.amax(scores, -1, keepdim=True))
        shares = powers / pypto.sum(powers, -1, keepdim=True)  # out
        pypto.assemble(shares, [i * 16, 0], out)


def line_of(step):
    lines, first = inspect.getsourcelines(layer)
    return first + next(i for i, line in enumerate(lines) if line.rstrip().endswith(f"# {step}"))


def launch(seed=0):
    out = torch.zeros(ROWS, COLUMNS)
    pypto.frontend.jit(layer)(*map(torch.from_numpy, inputs(seed)), out)
    return out


def check(folder, launches=(0,)):
    passed = _core.Report.from_json(json.dumps({"schema": 1, "verdict": "pass", "summary": "", "launches": 1}))
    watcher = _core.onboard.DeviceCheck(str(folder), passed)
    for seed in launches:
        launch(seed)
    return json.loads(_core.onboard.with_device_check(passed, watcher.report()).to_json())


@pytest.mark.parametrize("seed", range(4))
def test_a_device_that_only_rounds_differently_passes(tmp_path, seed):
    Device(tmp_path, seed).run(*inputs(seed))
    report = check(tmp_path)
    assert (report["verdict"], report["findings"]) == ("pass", [])
    assert any("device's own" in each for each in report["assumptions"]) == (seed != 0)


@pytest.mark.parametrize("seed", [0, 1], ids=["the test's inputs", "other inputs"])
@pytest.mark.parametrize("step", ["product", "scores", "out"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_traced_to_its_task_core_and_line(tmp_path, step, fault, seed):
    name = (step, 24, 0 if step == "out" else 24)
    device = Device(tmp_path, seed, name, FAULTS[fault])
    device.run(*inputs(seed))
    (finding,) = check(tmp_path)["findings"]
    task, core = device.tasks[name]
    assert (finding["cause"], finding["location"]["line"]) == ("device-data", line_of(step))
    assert (finding["evidence"]["task"].split("_")[0], finding["evidence"]["core"]) == (f"task{task}", core)
    assert finding["evidence"]["simulator"] == pytest.approx(finding["evidence"]["fp64"], rel=1e-3, abs=1e-5)


def test_a_partial_sum_that_the_source_lacks_is_named_beside_the_task_that_reads_it(tmp_path):
    device = Device(tmp_path, 0, ("partial", 8, 0), FAULTS["scaled"])
    device.run(*inputs(0))
    (finding,) = check(tmp_path)["findings"]
    assert finding["location"]["line"] == line_of("product")
    assert finding["evidence"]["unchecked_tasks"].startswith(f"task{device.tasks['partial', 8, 0][0]}_")


@pytest.mark.parametrize(("step", "role"), [("product", "output0"), ("scores", "input1")])
def test_a_box_that_changes_between_its_writer_and_its_reader_is_found(tmp_path, step, role):
    device = Device(tmp_path, 0)
    device.run(*inputs(0))
    task, _ = device.tasks[step, 16, 24]
    (path,) = tmp_path.glob(f"{task}_*_{role}.tdump")
    data = path.read_bytes()
    path.write_bytes(data[:816] + (np.frombuffer(data, np.float32, offset=816) + 1).tobytes())
    (finding,) = check(tmp_path)["findings"]
    assert finding["evidence"]["dump"].endswith(path.name)


def test_the_tests_own_tensors_are_left_as_they_were(tmp_path):
    Device(tmp_path, 1).run(*inputs(1))
    passed = _core.Report.from_json(json.dumps({"schema": 1, "verdict": "pass", "summary": ""}))
    watcher = _core.onboard.DeviceCheck(str(tmp_path), passed)
    watched = launch()
    del watcher
    assert torch.equal(watched, launch())


def test_each_launch_finds_its_own_folder(tmp_path):
    Device(tmp_path / "a", 0, ("scores", 0, 0), FAULTS["zeros"]).run(*inputs(2))
    Device(tmp_path / "b", 0).run(*inputs(1))
    (finding,) = check(tmp_path, launches=(1, 2))["findings"]
    assert "/a/" in finding["evidence"]["dump"]


def test_outputs_alone_do_not_convict_a_device_that_had_other_inputs(tmp_path):
    Device(tmp_path, 0).run(*inputs(1))
    for path in tmp_path.glob("*_input*"):
        path.unlink()
    report = check(tmp_path)
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])


def test_a_truncated_file_is_named_and_forbids_a_pass(tmp_path):
    Device(tmp_path, 0).run(*inputs(0))
    path = min(tmp_path.glob("*_half_input*"))
    path.write_bytes(path.read_bytes()[:-5])
    report = check(tmp_path)
    assert report["verdict"] == "inconclusive" and path.name in report["summary"]


def test_the_dump_of_our_own_compiler_agrees(tmp_path, monkeypatch):
    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path))
    monkeypatch.setenv("PYPTO_DATADUMP_ENABLE", "true")
    launch(3)
    monkeypatch.delenv("PYPTO_DATADUMP_ENABLE")
    (folder,) = tmp_path.rglob("device_0")
    assert check(folder)["verdict"] == "pass"
