"""Files that NumPy, PyTorch and safetensors write are read back as those libraries hold them."""

import collections
import io
import os
import pickle
import subprocess
import sys
import types
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch

from tileprobe._core import InputError, read_tensors

PLAIN = {"float64": "fp64", "float32": "fp32", "float16": "fp16", "bool": "bool"} | {
    f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
NARROW = {"bfloat16": "bf16", "float8_e4m3fn": "fp8_e4m3", "float8_e5m2": "fp8_e5m2", "float8_e8m0fnu": "fp8_e8m0"}
NAMES = PLAIN | NARROW


def sample(dtype, shape=(3, 4, 5)):
    values = np.random.default_rng(0).integers(0, 100, shape)
    return np.asarray(values % 2 if dtype == "bool" else values + 1).astype(getattr(ml_dtypes, dtype, dtype))


def torch_sample(dtype):
    return torch.from_numpy(sample(dtype).view(np.uint8)).view(getattr(torch, dtype))


def held(value):
    """What read_tensors should give for an array or a tensor."""
    if isinstance(value, torch.Tensor):
        flat = value.detach().flatten().clone(memory_format=torch.contiguous_format)
        data = flat.view(torch.uint8).numpy().tobytes() if flat.numel() else b""
        return NAMES[str(value.dtype).removeprefix("torch.")], list(value.shape), data
    return NAMES[value.dtype.name], list(value.shape), value.tobytes()


def all_held(values):
    return {name: held(value) for name, value in values.items()}


def refusal(path, *layout):
    with pytest.raises(InputError) as caught:
        read_tensors(path, *layout)
    assert str(path) in str(caught.value)
    return str(caught.value).replace(str(path), "")


@pytest.fixture
def npy(tmp_path):
    return tmp_path / "输出 1.npy"


@pytest.mark.parametrize("dtype", PLAIN)
def test_npy_in_every_version_and_order(npy, dtype):
    array = sample(dtype)
    for version in (1, 0), (2, 0), (3, 0):
        for byte_order in "<>":
            for axis_order in "CF":
                with npy.open("wb") as file:
                    np.lib.format.write_array(
                        file, array.astype(array.dtype.newbyteorder(byte_order), axis_order), version
                    )
                assert read_tensors(npy) == {"": held(array)}


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1,) * 32])
def test_npy_of_odd_shapes(npy, shape):
    np.save(npy, sample("float32", shape))
    assert read_tensors(npy) == {"": held(sample("float32", shape))}


@pytest.mark.parametrize("dtype", NARROW)
def test_npy_of_ml_dtypes_needs_a_hint_only_where_the_type_is_lost(npy, dtype):
    np.save(npy, sample(dtype))
    if dtype in ("bfloat16", "float8_e5m2"):
        assert read_tensors(npy, "fp16") == read_tensors(npy) == {"": held(sample(dtype))}
    else:
        assert "--dtype" in refusal(npy)
        assert read_tensors(npy, dtype) == {"": held(sample(dtype))}


def test_npy_of_int4_is_packed(npy):
    np.save(npy, np.array([1, -2, 7, -8], ml_dtypes.int4))
    assert read_tensors(npy, "int4") == {"": ("int4", [4], b"\xe1\x87")}


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}, 1], object), "Python objects"),
        (np.zeros(2, [("a", "f4")]), "structured"),
        (np.zeros(2, np.complex64), "complex"),
        (np.array(["a"]), "strings"),
        (np.zeros(2, np.longdouble), "'<f16' is not supported"),
    ],
)
def test_npy_of_other_things_is_refused_by_kind(npy, array, cause):
    np.save(npy, array)
    assert cause in refusal(npy)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("zip64", [False, True])
def test_npz(tmp_path, monkeypatch, save, zip64):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)
    arrays = {dtype: sample(dtype) for dtype in PLAIN} | {"转置": sample("int16").T, "none": np.zeros(0)}
    save(tmp_path / "a.npz", note="not numbers", **arrays)
    assert (b"PK\x06\x06" in (tmp_path / "a.npz").read_bytes()) == zip64
    assert read_tensors(tmp_path / "a.npz") == all_held(arrays)


def test_npz_never_drops_an_array_unseen(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.ones(2), z=np.ones(2, complex))
    assert "entry 'z', the array holds complex" in refusal(tmp_path / "a.npz")


@pytest.mark.parametrize("dtype", NAMES)
def test_raw(tmp_path, dtype):
    for name in "a.bin", "a.DATA", "a.out", "a":
        sample(dtype).tofile(tmp_path / name)
        assert read_tensors(tmp_path / name, dtype, [3, -1, 5]) == {"": held(sample(dtype))}


def test_safetensors(tmp_path):
    tensors = {dtype: torch_sample(dtype) for dtype in NAMES} | {"one": torch.tensor(2.5), "none": torch.ones(0, 2)}
    safetensors.torch.save_file(tensors, tmp_path / "a.safetensors", metadata={"by": "[test]"})
    assert read_tensors(tmp_path / "a.safetensors") == all_held(tensors)


@pytest.fixture(params=[(True, 2), (False, 2), (True, 1), (True, 4), (False, 5)], ids=str)
def saved(request, tmp_path):
    """Saves with torch.save, as a zip or in the legacy format, in one of the pickle protocols."""
    as_zip, protocol = request.param

    def save(value):
        torch.save(value, tmp_path / "a.pt", _use_new_zipfile_serialization=as_zip, pickle_protocol=protocol)
        return tmp_path / "a.pt"

    return save


def test_pt_of_every_dtype(saved):
    tensors = {dtype: torch_sample(dtype) for dtype in NAMES}
    assert read_tensors(saved(tensors)) == all_held(tensors)


def test_pt_of_views(saved):
    base = torch.arange(120.0).reshape(4, 5, 6)
    views = [base[1:, ::2, 3], base.permute(2, 0, 1), base[2, 3, 4], base[0, 0].expand(7, 6), base[4:], base.half().mT]
    assert read_tensors(saved(views)) == all_held({str(i): view for i, view in enumerate(views)})
    assert read_tensors(saved(views[0])) == {"": held(views[0])}


Pair = collections.namedtuple("Pair", "low high")


def test_pt_names_follow_the_nesting(saved):
    x = torch.arange(6.0)
    tagged = x.clone()
    tagged.note = "an attribute"
    value = {
        "a": {"b": [x, (None, torch.nn.Parameter(x))], 7: tagged},
        "a.7": x,
        "pair": Pair(x, x),
        "top": x.max(0),
        "step": 3,
        "loss": 0.5,
        "device": torch.device("cpu"),
    }
    value["itself"] = value
    expected = dict.fromkeys(["a.b.0", "a.b.1.1", "a.7", "a.7#3", "pair.0", "pair.1"], x)
    found = read_tensors(saved(value))
    assert list(found.values()) == [held(each) for each in [*expected.values(), *x.max(0)]]
    assert [name for name in found if "pair" not in name] == ["a.b.0", "a.b.1.1", "a.7", "a.7#3", "top.0", "top.1"]


def test_pt_of_a_module_gives_its_state_dict(tmp_path):
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    for as_zip in True, False:
        for value in model, model.state_dict():
            torch.save(value, tmp_path / "a.pth", _use_new_zipfile_serialization=as_zip)
            assert read_tensors(tmp_path / "a.pth") == all_held(model.state_dict())


def test_pt_of_numpy_arrays(saved):
    arrays = {dtype: sample(dtype) for dtype in NAMES}
    arrays |= {"fortran": np.asfortranarray(sample("float32")), "none": np.zeros((0, 2)), "one": np.array(-1.5)}
    assert read_tensors(saved(arrays | {"labels": np.array(["a"])})) == all_held(arrays)
    assert read_tensors(saved(sample("int32").astype(">i4"))) == {"": held(sample("int32"))}


@pytest.mark.parametrize("device", ["npu:0", "cuda:1"])
def test_pt_saved_from_a_device(saved, monkeypatch, device):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: device)
    path = saved(torch_sample("float16"))
    assert device.encode() in path.read_bytes()
    assert read_tensors(path) == {"": held(torch_sample("float16"))}


class Call:
    def __init__(self, function, *arguments):
        self.reduced = function, arguments

    def __reduce__(self):
        return self.reduced


def test_pt_with_the_rebuild_function_of_torch_npu(saved, monkeypatch):
    def rebuild():
        raise AssertionError

    rebuild.__module__, rebuild.__qualname__ = "torch_npu.utils.storage", "_rebuild_npu_tensor"
    for name in "torch_npu", "torch_npu.utils", "torch_npu.utils.storage":
        monkeypatch.setitem(sys.modules, name, types.ModuleType(name))
    sys.modules[rebuild.__module__]._rebuild_npu_tensor = rebuild
    x = torch_sample("bfloat16")[1].T
    fractal_nz = 29
    assert read_tensors(saved(Call(rebuild, *x.__reduce_ex__(2)[1], fractal_nz))) == {"": held(x)}


def test_pt_without_checksums(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.serialization, "get_crc32_options", lambda: False)
    torch.save(torch_sample("int8"), tmp_path / "a.pt")
    assert read_tensors(tmp_path / "a.pt") == {"": held(torch_sample("int8"))}


def test_pt_runs_no_pickled_code(saved, tmp_path):
    marker = tmp_path / "marker"
    payload = Call(os.mkdir, str(marker))
    assert "'posix.mkdir', which was not run" in refusal(saved(payload))
    assert read_tensors(saved({"x": torch.ones(2), "payload": payload})) == {"x": held(torch.ones(2))}
    assert not marker.exists()
    pickle.loads(pickle.dumps(payload))
    assert marker.exists(), "the payload works where it is unpickled"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: torch.ones(2, dtype=torch.complex64), "complex"),
        (lambda: torch.eye(2).to_sparse(), "_rebuild_sparse_tensor"),
        (lambda: torch.ones(2, device="meta"), "_rebuild_meta_tensor"),
        (lambda: torch.ones(2).to(torch.float8_e4m3fnuz), "'float8_e4m3fnuz' is not supported"),
        (lambda: torch._neg_view(torch.ones(2)), "resolve_neg"),
        (lambda: np.ma.array([1, 2], mask=[0, 1]), "masked"),
    ],
)
def test_pt_never_drops_a_tensor_unseen(saved, make, cause):
    assert cause in refusal(saved({"fine": torch.ones(2), "odd": make()}))


def test_the_content_decides_the_format(tmp_path):
    x = torch.arange(24.0)
    writers = {
        "": lambda file: np.save(file, x.numpy()),
        "arr_0": lambda file: np.savez(file, x.numpy()),
        "0": lambda file: torch.save([x], file),
        "x": lambda file: file.write(safetensors.torch.save({"x": x})),
    }
    for key, write in writers.items():
        for name in "a.bin", "a.npy", "a.pt", "a.txt", "a":
            with (tmp_path / name).open("wb") as file:
                write(file)
            assert read_tensors(tmp_path / name, "int8") == {key: held(x)}


def test_a_pipe(npy):
    array = sample("float32", (300, 400))
    np.save(npy, array)
    with subprocess.Popen(["cat", npy], stdout=subprocess.PIPE) as writer:
        assert read_tensors(f"/dev/fd/{writer.stdout.fileno()}") == {"": held(array)}


@pytest.mark.parametrize("delimiter", [",", ", ", ";", "\t", " "])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "gbk"])
def test_savetxt(tmp_path, delimiter, encoding):
    rng = np.random.default_rng(1)
    array = rng.standard_normal((20, 6)) * 10.0 ** rng.integers(-320, 300, (20, 6))
    array[0, :4] = np.nan, np.inf, -np.inf, -0.0
    text = io.StringIO()
    np.savetxt(text, array, delimiter=delimiter, newline="\r\n", header="" if "be" in encoding else "结果", comments="")
    (tmp_path / "a.csv").write_bytes(text.getvalue().encode(encoding))
    assert read_tensors(tmp_path / "a.csv") == {"": held(array)}
    assert read_tensors(tmp_path / "a.csv", "fp64", [4, -1]) == {"": held(array.reshape(4, -1))}


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "uint64", "bool"])
@pytest.mark.parametrize("shape", [(1,), (70,), (3, 1), (2, 3, 30)])
def test_pasted_prints(tmp_path, dtype, shape):
    array = sample(dtype, shape)
    tensor = torch.from_numpy(array)
    for text in str(array), repr(array), f"out = {tensor}", repr(array.tolist()), repr(list(array)), repr(list(tensor)):
        (tmp_path / "a.txt").write_text(text)
        assert read_tensors(tmp_path / "a.txt", dtype) == {"": held(array)}, text


def test_elided_prints_are_refused(tmp_path):
    for text in str(np.ones(5000)), repr(np.ones((90, 90))), str(torch.ones(90, 90)):
        (tmp_path / "a.txt").write_text(text)
        assert "line 1 has '...'" in refusal(tmp_path / "a.txt")
