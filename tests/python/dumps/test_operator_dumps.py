"""CANN's operator dumps: reading, writing, undoing layouts, and `dump convert`."""

import json
import os
import pickle
import random
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from built_dumps import BF16, operand, operator_dump, sample, tileprobe

from tileprobe import _core, dumps

NAME = "Add.add_1.7.2.1776242496294291"


def test_the_documented_example(tmp_path):
    (tmp_path / "x").write_bytes(
        bytes.fromhex(
            "2400000000000000 0a03322e30 1a0b080210021a030a01023004 "
            "220b080210021a030a01022804 32036e6567 003c00c0 00bc0040"
        )
    )
    dump = dumps.read(tmp_path / "x")
    assert {label: array.tolist() for label, array in dump.items()} == {"x.input.0": [1, -2], "x.output.0": [-1, 2]}
    assert {(entry.op, entry.dtype, entry.layout) for entry in dump.entries} == {("neg", "fp16", "ND")}


@pytest.mark.parametrize("dtype", ["float32", "int8", "int64", "bool", BF16, ml_dtypes.float8_e4m3fn])
def test_what_is_written_is_the_format_and_reads_back(tmp_path, dtype):
    x, out = sample((3, 70), dtype).T, sample((), dtype)
    path = Path(os.fsdecode(_core.dumps.write_operator_dump(tmp_path / "0", "A/b", "c. d", [x], [out], 7, 2, 99)))
    assert path.name == "A_b.c__d.7.2.99"
    assert path.read_bytes().endswith(x.tobytes() + out.tobytes())
    for read, written in zip(dumps.read(path).values(), (x, out), strict=True):
        assert (read.dtype, read.shape, read.tobytes()) == (written.dtype, written.shape, written.tobytes())


def test_convert_gives_msaccucmps_files(tmp_path, capfd):
    x, wide, empty, waves = sample((2, 3), "float16"), sample(70000, BF16), sample((0, 4)), sample(3, "complex64")
    content = operator_dump(
        "add_1", [operand(x, excess=b"pad"), empty, waves], [wide], spaces=[b"log"], buffers=[b"l1"]
    )
    (tmp_path / NAME).write_bytes(content)
    for _ in range(2):  # The second run meets the first one's files.
        assert tileprobe(capfd, "dump", "convert", "-d", tmp_path, "-out", tmp_path / "out")[0] == 0
    files = {path.name.removeprefix(NAME): path for path in (tmp_path / "out").iterdir()}
    assert (files.pop(".space.0.bin").read_bytes(), files.pop(".l1buffer.0.bin").read_bytes()) == (b"log", b"l1")
    expected = {
        ".input.0.npy": x,
        ".input.1.npy": empty,
        ".input.2.npy": waves,
        ".output.0.npy": wide.astype("float32"),
    }
    assert files.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_array_equal(np.load(files[name]), array, strict=True)
    assert (tmp_path / NAME).read_bytes() == content


def stored_as(layout, array, n0=4, c0=8):
    """Scatters by the index of each element, over padding that must not come back."""
    if layout == "FRACTAL_NZ":
        b, m, n = np.indices(array.shape)
        place = (b, n // c0, m // n0, m % n0, n % c0)
    else:
        n, c, h, w = np.indices(array.shape)
        rows = (c // c0 * array.shape[2] + h) * array.shape[3] + w
        place = (n, c // c0, h, w, c % c0) if layout == "NC1HWC0" else (rows, n // n0, n % n0, c % c0)
    shape = [*(axis.max() + 1 for axis in place[:-1]), c0]
    shape[-2] = shape[-2] if layout == "NC1HWC0" else n0
    stored = np.full(shape, 77, array.dtype)
    stored[place] = array
    return stored


@pytest.mark.parametrize("layout", ["FRACTAL_NZ", "NC1HWC0", "FRACTAL_Z"])
def test_private_layouts_are_undone(tmp_path, capfd, layout):
    choose = random.Random(layout).randint
    for seed in range(20):
        shape = [choose(1, 20) for _ in range(3 if layout == "FRACTAL_NZ" else 4)]
        array = sample(shape, "float16", seed)
        stored = stored_as(layout, array)
        (tmp_path / NAME).write_bytes(operator_dump("a", [], [operand(stored, layout, shape)]))
        (entry,) = dumps.read(tmp_path / NAME).entries
        np.testing.assert_array_equal(entry.array(), stored, strict=True)
        np.testing.assert_array_equal(entry.array("NCHW"), array, strict=True)
    assert tileprobe(capfd, "dump", "convert", tmp_path / NAME, "--out", tmp_path, "-f", "NCHW")[0] == 0
    np.testing.assert_array_equal(np.load(tmp_path / f"{NAME}.output.0.{'x'.join(map(str, shape))}.npy"), array)
    np.save(tmp_path / "golden.npy", array)
    assert tileprobe(capfd, "compare", tmp_path / NAME, tmp_path / "golden.npy")[0] == 0


def test_the_order_of_an_original_shape_is_found_or_asked_for(tmp_path):
    clear, cube = sample((2, 11, 3, 5)), sample((2, 3, 3, 3))
    inputs = [
        operand(stored_as("NC1HWC0", array), "NC1HWC0", array.transpose(0, 2, 3, 1).shape) for array in (clear, cube)
    ]
    (tmp_path / NAME).write_bytes(operator_dump("a", inputs, []))
    first, second = dumps.read(tmp_path).entries
    np.testing.assert_array_equal(first.array("ND"), clear.transpose(0, 2, 3, 1))
    np.testing.assert_array_equal(second.array("NHWC"), cube.transpose(0, 2, 3, 1))
    with pytest.raises(ValueError, match="may be NCHW or NHWC"):
        second.array("ND")


def test_show_goes_by_time_filters_and_measures(tmp_path, capfd):
    (tmp_path / "Z.z.1.1.1").write_bytes(operator_dump("z", [], [np.float32([3, -4, 0])], time=1))
    (tmp_path / NAME).write_bytes(operator_dump("add_1", [sample(2)], [np.float16([np.nan, np.inf, 2])], time=2))
    status, listed = tileprobe(capfd, "dump", "show", tmp_path)
    assert (status, [(entry["order"], entry["op_type"]) for entry in listed["entries"]]) == (
        0,
        [(0, "Z"), (1, "Add"), (1, "Add")],
    )
    assert listed["entries"][0]["statistics"] == {
        "min": -4,
        "max": 3,
        "mean": -1 / 3,
        "norm": 5,
        "zeros": 1,
        "nans": 0,
        "infinities": 0,
    }
    for flags in (["--nonfinite"], ["--match", "add*", "--role", "output"], ["--dtype", "half"]):
        (entry,) = tileprobe(capfd, "dump", "show", tmp_path, *flags)[1]["entries"]
        assert (entry["label"], entry["statistics"]["nans"]) == (NAME + ".output.0", 1)
    text = _core.dumps.Listing(tmp_path).to_text(1, True)
    assert "[3 -4 0]" in text
    assert "and 2 more" in text


def test_bad_files_are_named_and_the_rest_is_converted(tmp_path, capfd):
    good = operator_dump("../../up", [sample(4)], [sample(4)])
    huge = operator_dump("a", [operand(sample(1)) | {"array": np.broadcast_to(np.float32(0), (2**20, 2**19))}], [])
    bad = {
        "cut": (good[:-1], "truncated"),
        "head": (good[:20], "truncated"),
        "empty": (b"", "empty"),
        "huge": (huge, "needs"),
        "notes": (b"hello\n", "no kind"),
    }
    (tmp_path / "in").mkdir()
    for name, (content, _) in {**bad, NAME: (good, "")}.items():
        (tmp_path / "in" / name).write_bytes(content)
    status, report = tileprobe(capfd, "dump", "convert", tmp_path / "in", "--out", tmp_path / "out")
    assert (status, len(report["obstacles"])) == (3, len(bad))
    for name, (_, cause) in bad.items():
        assert any(
            f"/{name}:" in obstacle["message"] and cause in obstacle["message"] for obstacle in report["obstacles"]
        )
        assert tileprobe(capfd, "dump", "show", tmp_path / "in" / name)[0] == 2
    assert sorted(os.listdir(tmp_path / "out")) == [NAME + ".input.0.npy", NAME + ".output.0.npy"]
    assert tileprobe(capfd, "dump", "show", tmp_path / "in")[0] == 3


def test_damage_anywhere_is_refused_or_read(tmp_path):
    good = operator_dump("a", [operand(sample((1, 2, 1, 4, 8)), "FRACTAL_NZ", (1, 3, 9))], [sample(3)], spaces=[b"x"])
    generator, refused = random.Random(0), 0
    for _ in range(400):
        content = bytearray(good)
        content[generator.randrange(8 + good[0])] = generator.randrange(256)
        (tmp_path / NAME).write_bytes(content)
        try:
            dict(dumps.read(tmp_path / NAME, layout="ND"))
        except _core.InputError:
            refused += 1
    assert 100 < refused < 400


def test_long_names_go_through_the_mapping(tmp_path, capfd):
    _core.dumps.write_operator_dump(tmp_path / "in", "=Long", "n" * 300, [], [sample(2)])
    (entry,) = dumps.read(tmp_path / "in").entries
    assert (Path(entry.file).name.isdecimal(), entry.op_type) == (True, "'=Long")
    long = "T." + "n" * 245
    (tmp_path / "in" / long).write_bytes(operator_dump("a", [], [sample(2)]))
    assert tileprobe(capfd, "dump", "convert", tmp_path / "in", "--out", tmp_path / "out")[0] == 0
    hashed, name = (tmp_path / "out/mapping.csv").read_text().strip().split(",")
    assert name == long + ".output.0.npy"
    np.testing.assert_array_equal(np.load(tmp_path / "out" / hashed), sample(2))


def test_a_plans_jobs_run_in_any_batches(tmp_path):
    for device in range(3):
        _core.dumps.write_operator_dump(tmp_path / "in" / str(device), "T", "t", [], [sample(2, seed=device)])
    jobs, unlisted = pickle.loads(pickle.dumps(_core.dumps.plan_conversion([tmp_path / "in"], tmp_path / "out")))
    outcomes = [_core.dumps.convert(batch) for batch in (jobs[:1], jobs[1:])]
    assert _core.dumps.conversion_report([unlisted, *outcomes], "out").summary == "Wrote 3 files to out."
    np.testing.assert_array_equal(np.load(tmp_path / "out/2/T.t.0.0.0.output.0.npy"), sample(2, seed=2))


def test_compare_takes_a_dump_on_either_side(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, out = sample((4, 8)), sample((4, 8), BF16, 1)
    Path("in").mkdir()
    Path("in", NAME).write_bytes(operator_dump("add_1", [x], [out], spaces=[b"scratch"]))
    Path("other").write_bytes(operator_dump("b", [x], [out * BF16(2)]))
    np.save("x.npy", x)
    out.tofile("out.bin")
    assert tileprobe(capfd, "compare", "out.bin", f"in/{NAME}")[0] == 0
    assert tileprobe(capfd, "compare", "in::input.0", "x.npy")[0] == 0
    assert tileprobe(capfd, "compare", "other::output.0", "x.npy")[0] == 1
    status, report = tileprobe(capfd, "compare", "other", f"in/{NAME}")
    assert (status, [each["mismatches"] for each in report["comparisons"]]) == (1, [0, 32])
    tileprobe(capfd, "dump", "convert", "in", "--out", "npy")
    assert tileprobe(capfd, "compare", "in", "npy")[1]["summary"] == "All 2 tensors match."
    assert tileprobe(capfd, "compare", "npy", "in", "--standard", "mere-mare")[0] == 0
    assert tileprobe(capfd, "compare", "other::output.0", "out.bin", "--standard", "mere-mare")[0] == 1
    Path("npy/picture.png").write_bytes(b"\x89PNG")
    status, report = tileprobe(capfd, "compare", "in", "npy")
    assert (status, len(report["comparisons"]), "picture.png" in report["obstacles"][0]["message"]) == (3, 2, True)
    assert "other.input.0" in tileprobe(capfd, "compare", "other::input.5", "x.npy")[1]


def test_names_in_a_dump_stay_inside_out_and_apart(tmp_path, capfd):
    keys = ["../../up", f"{tmp_path}/root", "a/b", "a_b", "=" + "x" * 300]
    (tmp_path / "in/dump_tensor_data").mkdir(parents=True)
    data = {}
    for number, key in enumerate(keys):
        np.save(tmp_path / f"in/dump_tensor_data/{number}.npy", np.float32([number]))
        data[f"{key}.0.forward"] = {"output": [{"dtype": "torch.float32", "shape": [1], "data_name": f"{number}.npy"}]}
    (tmp_path / "in/dump.json").write_text(json.dumps({"task": "tensor", "level": "L1", "data": data}))
    out = tmp_path / "a/b/out"
    for _ in range(2):  # The second run replaces the files.
        assert tileprobe(capfd, "dump", "convert", tmp_path / "in", "--out", out)[0] == 0
        written = [path for path in tmp_path.rglob("*") if path.is_file() and tmp_path / "in" not in path.parents]
        assert ({path.parent for path in written}, len(written)) == ({out}, len(keys) + 1)
        assert sorted(np.load(path)[0] for path in out.glob("*.npy")) == list(range(len(keys)))
        assert ",'=x" in (out / "mapping.csv").read_text()


def test_a_dump_against_a_golden_and_a_peer_that_are_plain_files(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    golden = np.abs(sample((4, 8))) + 1
    Path("dump").write_bytes(operator_dump("add_1", [golden], [golden * np.float32(1.01)]))
    np.save("golden.npy", golden)
    for factor, status in ((1.01, 0), (1.001, 1)):
        np.save("peer.npy", golden * np.float32(factor))
        flags = ("--standard", "three-way-l1", "--peer", "peer.npy")
        assert tileprobe(capfd, "compare", "dump", "golden.npy", *flags)[0] == status
