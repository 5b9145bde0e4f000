"""The swimlane and the on-board dump, read as another program would read them."""

import csv
import json
import re
import struct

import numpy as np
import pytest
import torch

import tileprobe.pypto as pypto


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("TILE_FWK_OUTPUT_DIR", "ASCEND_WORK_PATH", "PYPTO_DATADUMP_ENABLE"):
        monkeypatch.delenv(variable, raising=False)


def layer(x: pypto.Tensor(), w: pypto.Tensor(), out: pypto.Tensor()):
    pypto.set_cube_tile_shapes([16, 16], [32, 32], [32, 32])
    pypto.set_vec_tile_shapes(16, 32)
    for i in pypto.loop(3, idx_name="row"):
        rows = pypto.view(x, [16, 32], [i * 16, 0], valid_shape=[(40 - i * 16).min(16), 32])
        pypto.assemble(pypto.abs(pypto.matmul(rows, w, pypto.DT_FP32)), [i * 16, 0], out)


def launch(tmp_path, **debug_options):
    generator = torch.Generator().manual_seed(0)
    x, w = (torch.randint(-4, 4, (rows, 32), generator=generator).half() for rows in (40, 32))
    out = torch.zeros(40, 32)
    pypto.frontend.jit(layer, debug_options=debug_options)(x, w, out)
    assert torch.equal(out, (x.float() @ w.float()).abs())
    (folder,) = (tmp_path / "output").iterdir()
    return folder, x.numpy(), out.numpy()


def test_the_swimlane_shows_each_task_on_its_core_after_what_it_waits_for(tmp_path):
    folder, _, _ = launch(tmp_path, runtime_debug_mode=1)
    trace = json.loads((folder / "merged_swimlane.json").read_text())
    assert "estimate" in trace["otherData"]["note"]
    events = {phase: [event for event in trace["traceEvents"] if event["ph"] == phase] for phase in "MXsf"}
    threads = {event["tid"]: event["args"]["name"] for event in events["M"] if event["name"] == "thread_name"}
    assert sorted(threads[event["tid"]][:3] for event in events["X"]) == ["AIC"] * 3 + ["AIV"] * 3

    def task_at(end):
        (task,) = (
            each for each in events["X"] if each["tid"] == end["tid"] and 0 < end["ts"] - each["ts"] < each["dur"]
        )
        return task

    arrows = [(task_at(start), task_at(end)) for start, end in zip(events["s"], events["f"], strict=True)]
    assert len(arrows) == 3 and all(first["ts"] + first["dur"] <= second["ts"] for first, second in arrows)

    _, *rows = csv.reader((folder / "dyn_topo.txt").read_text().splitlines())
    edges = {(int(row[1]), int(successor)) for row in rows for successor in row[11:]}
    assert edges == {(first["args"]["taskId"], second["args"]["taskId"]) for first, second in arrows}
    cores = json.loads((folder / "tilefwk_L1_prof_data.json").read_text())
    starts = {task["taskId"]: task["execStart"] / 50 for core in cores for task in core["tasks"]}
    assert starts == pytest.approx({event["args"]["taskId"]: event["ts"] for event in events["X"]}, abs=0.021)


def read_dump(path):
    data = path.read_bytes()
    assert data[:4] == bytes([1, 0, 0x30, 3])
    task, call, _, dtype, raw_magic, rank = struct.unpack_from("<IIiiii", data, 16)
    root, leaf, time = struct.unpack_from("<3Q", data, 56)
    shape, offsets, whole = (struct.unpack_from(f"<{rank}Q", data, at) for at in (80, 128, 176))
    loops, name, _, index = struct.unpack_from("<Q64sii", data, 232)
    c_type, kind = {6: ("half", np.float16), 7: ("float", np.float32)}[dtype]
    assert re.fullmatch(rf"{task}_0_{call}_{root}_{leaf}_{raw_magic}_{time}_{c_type}_(in|out)put\d+\.tdump", path.name)
    assert (loops, name.rstrip(b"\0")) == (1, b"row")
    box = np.frombuffer(data, kind, offset=816).reshape(shape)
    return {"box": box, "offsets": offsets, "whole": whole, "index": index, "names": (call, str(root), str(leaf))}


def test_the_dump_holds_the_valid_boxes_and_joins_the_graph_files(tmp_path, monkeypatch):
    monkeypatch.setenv("PYPTO_DATADUMP_ENABLE", "true")
    folder, x, out = launch(tmp_path, dump_pass_graph=["GlobalMemoryReuse"])
    for pattern, tensor in (("*_half_input*", x), ("*_float_output*", out)):
        dumps = [read_dump(path) for path in folder.glob(f"dump_tensor_*/device_0/{pattern}")]
        parts = sorted((dump for dump in dumps if dump["whole"] == (40, 32)), key=lambda dump: dump["index"])
        assert [part["offsets"] for part in parts] == [(0, 0), (16, 0), (32, 0)]
        np.testing.assert_array_equal(np.concatenate([part["box"] for part in parts]), tensor)

    functions = json.loads((folder / "program.json").read_text())["functions"]
    calls = {
        (operation["opmagic"], function["hash"], operation.get("calleehash"))
        for function in functions
        for operation in function["operations"]
    }
    assert {dump["names"] for dump in dumps} <= calls
