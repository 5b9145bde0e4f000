"""Reading msprobe folders."""

import json
import math
import os

import numpy as np
import pytest
from network_dumps import Op, compare, first, mlp, write_msprobe

from tileprobe import dumps


def test_the_real_dumps_are_read_as_pythons_json_reads_them(shared):
    def tensors_in(value):
        if isinstance(value, dict) and "dtype" in value:
            yield value
        elif isinstance(value, dict | list):
            for member in value.values() if isinstance(value, dict) else value:
                yield from tensors_in(member)

    for name, count in (("msprobe-npu-pytorch", 39), ("msprobe-gpu-resnet", 2071)):
        folder = shared / "data" / "device-dumps" / name
        dump = dumps.read(folder)
        listed = list(tensors_in(json.loads((folder / "dump.json").read_text())["data"]))
        assert (len(dump.entries), dump.skipped) == (count, [])
        for entry, tensor in zip(dump.entries, listed, strict=True):
            assert entry.shape == tensor["shape"]
            assert [entry.recorded[key] for key in ("max", "min", "mean", "norm")] == [
                tensor[key] for key in ("Max", "Min", "Mean", "Norm")
            ]
        assert compare(folder, folder)["verdict"] == "pass"


def test_the_two_real_dumps_are_not_taken_for_one_network(shared):
    folder = shared / "data" / "device-dumps"
    assert compare(folder / "msprobe-npu-pytorch", folder / "msprobe-gpu-resnet")["verdict"] == "inconclusive"


def test_a_fault_planted_in_the_real_resnet_is_found_from_its_statistics(shared, tmp_path):
    golden = shared / "data" / "device-dumps" / "msprobe-gpu-resnet"
    dump = json.loads((golden / "dump.json").read_text())
    output = dump["data"]["Functional.conv2d.20.forward"]["output"][0]
    output.update({key: output[key] * 1.05 for key in ("Max", "Min", "Mean", "Norm")})
    (tmp_path / "dump.json").write_text(json.dumps(dump))
    assert first(compare(tmp_path, golden)) == "Functional.conv2d.20.forward"


def tensor(**more):
    return {"type": "mindspore.Tensor", "dtype": "BFloat16", "shape": [2], "Max": 1, "Min": 0, **more}


def write(folder, data, encoding="utf-8"):
    text = json.dumps({"task": "tensor", "level": "L1", "data": data}, indent=1).replace("\n", "\r\n")
    (folder / "dump.json").write_bytes(text.encode(encoding))


def test_nesting_nulls_and_numbers_that_json_lacks(tmp_path):
    call = {
        "input_args": [None, [tensor(), {"type": "int", "value": 1}]],
        "input_kwargs": {'NaN"Infinity': tensor(dtype="Complex64", Max=None)},
        "output": [tensor(Max=math.nan, Min=-math.inf, Norm=math.inf)],
    }
    write(tmp_path, {"Mint.cat.0.forward": call, "Cell.fc.Dense.parameters_grad.0": {"bias": [tensor()]}}, "utf-8-sig")
    entries = dumps.read(tmp_path).entries
    assert [entry.label for entry in entries] == [
        "Mint.cat.0.forward.input.1.0",
        'Mint.cat.0.forward.input.NaN"Infinity',
        "Mint.cat.0.forward.output.0",
        "Cell.fc.Dense.parameters_grad.0.output.bias",
    ]
    assert entries[0].dtype == "bf16"
    assert [str(float(entries[2].recorded[key])) for key in ("max", "min", "norm")] == ["nan", "-inf", "inf"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ({"output": [tensor(data_name="../../secret.npy")]}, "is not a file's name"),
        ({"output": [tensor(shape=[-1])]}, "an extent is"),
        ({"output": [tensor(shape=[2**40, 2**40])]}, "more than 2^40"),
        (7, "not an object"),
    ],
)
def test_a_bad_entry_is_named_and_the_others_are_read(tmp_path, call, words):
    write(tmp_path, {"Torch.bad.0.forward": call, "Torch.good.0.forward": {"output": [tensor()]}})
    dump = dumps.read(tmp_path)
    assert len(dump.entries) == 1
    assert words in dump.skipped[0].reason
    assert "Torch.bad.0.forward" in dump.skipped[0].reason


def test_deep_nesting_is_refused(tmp_path):
    (tmp_path / "dump.json").write_text('{"task": "", "data": {"a": ' + "[" * 100_000)
    with pytest.raises(ValueError, match="nested more than 64"):
        dumps.read(tmp_path / "dump.json")


def test_every_cut_of_the_manifest_keeps_what_came_before(tmp_path):
    golden = write_msprobe(tmp_path / "golden", mlp(layers=1), save=None)
    text = (golden / "step0/rank0/dump.json").read_text()
    (tmp_path / "cut").mkdir()
    for length in range(len(text) // 2, len(text), 97):
        (tmp_path / "cut" / "dump.json").write_text(text[:length])
        report = compare(tmp_path / "cut", golden)
        assert report["verdict"] == "inconclusive"
        assert report["obstacles"][0]["message"].endswith("dump.json: it is cut short")
        assert report["network"]["operators"][0]["result"] == "matches"


@pytest.mark.parametrize("damage", ["truncated", "empty", "missing", "foreign", "pipe", "other shape"])
def test_a_damaged_tensor_is_named_and_the_rest_is_compared(tmp_path, damage):
    golden, actual = (write_msprobe(tmp_path / side, mlp(layers=1)) for side in ("golden", "actual"))
    file = actual / "step0/rank0/dump_tensor_data/Functional.silu.0.forward.output.0.npy"
    content = file.read_bytes()
    file.unlink()
    if damage == "pipe":
        os.mkfifo(file)
    elif damage == "other shape":
        np.save(file, np.ones(3))
    elif damage != "missing":
        file.write_bytes({"truncated": content[:200], "empty": b"", "foreign": b"<html>"}[damage])
    report = compare(actual, golden)
    assert report["verdict"] == "inconclusive"
    assert all(file.name in obstacle["message"] for obstacle in report["obstacles"])
    assert {row["result"] for row in report["network"]["operators"]} == {"matches"}


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_finding_says_where_the_call_was_made(tmp_path, is_shared):
    x, key = np.random.default_rng(0).standard_normal(256).astype(np.float32), "Torch.mul.0.forward"
    golden = write_msprobe(tmp_path / "golden", [Op(key, [x, 0.5], [x / 2])])
    actual = write_msprobe(tmp_path / "actual", [Op(key, [x, 0.25], [x / 4])])
    frames = ["File /lib/site-packages/torch/a.py, line 1, in f, \n g()", "File /me/net.py, line 40, in forward, \n x"]
    (actual / "step0/rank0/stack.json").write_text(json.dumps({"0": [[key], frames]} if is_shared else {key: frames}))
    (actual / "step0/rank0/construct.json").write_text(json.dumps({key: "Module.head.Head.forward.0"}))
    (finding,) = compare(actual, golden)["findings"]
    assert (finding["evidence"]["site"], finding["evidence"]["module"]) == (
        "/me/net.py:40",
        "Module.head.Head.forward.0",
    )
    assert "(0.25), and the golden's (0.5)" in finding["seen"]
