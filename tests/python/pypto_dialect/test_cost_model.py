import json

import pytest
import torch

import tileprobe.pypto as pypto


def timelines_of_doubling(folder, mode, size):
    @pypto.jit(runtime_options={"run_mode": mode})
    def double(x: pypto.Tensor(), out: pypto.Tensor()):
        pypto.set_vec_tile_shapes(size)
        out[:] = out + x + x

    out = torch.zeros(size)
    double(torch.ones(size), out)
    assert torch.equal(out, torch.full([size], 2.0))
    files = folder.glob("output/output_*/CostModelSimulationOutput/merged_swimlane.json")
    return [json.loads(file.read_text()) for file in files]


@pytest.mark.parametrize(("mode", "tasks"), [(pypto.RunMode.NPU, []), (pypto.RunMode.SIM, [1])])
def test_sim_mode_computes_values_and_leaves_a_timeline(mode, tasks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    timelines = timelines_of_doubling(tmp_path, mode, 8)
    assert [sum(event["ph"] == "X" for event in timeline["traceEvents"]) for timeline in timelines] == tasks


def test_a_kernel_that_cannot_be_compiled_still_runs_and_its_timeline_says_why(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (timeline,) = timelines_of_doubling(tmp_path, pypto.RunMode.SIM, 1 << 16)
    assert "bytes of UB" in timeline["otherData"]["obstacle"]
