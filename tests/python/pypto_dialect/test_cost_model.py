import json

import pytest
import torch

import tileprobe.pypto as pypto


@pytest.mark.parametrize(("mode", "timelines"), [(pypto.RunMode.NPU, []), (pypto.RunMode.SIM, [[]])])
def test_sim_mode_computes_values_and_leaves_an_empty_timeline(mode, timelines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    @pypto.jit(runtime_options={"run_mode": mode})
    def double(x: pypto.Tensor(), out: pypto.Tensor()):
        pypto.set_vec_tile_shapes(8)
        out[:] = x + x

    out = torch.zeros(8)
    double(torch.ones(8), out)
    files = tmp_path.glob("output/output_*/CostModelSimulationOutput/merged_swimlane.json")
    assert out.tolist() == [2] * 8 and [json.loads(file.read_text())["traceEvents"] for file in files] == timelines
