""".tdump files, verify folders and `dump parse`."""

import csv
import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from built_dumps import PYPTO_TYPES, sample, tileprobe, write_tdump

from tileprobe import dumps

NEW = (
    "PHASE_NAME LOOP_INFO :rawmagic :datatype :validshape ROOT_CALL:opmagic "
    "ROOT_CALL:rawmagic :opcode OP_ATTR_SYM_OFFSET FILENAME INPUT:FILENAMES INPUT:validshape :symbol"
)
OLD = (
    "passName loopInfo rawTensorMagic outputDtype outputValidShape callopMagic "
    "callopRawMagic opCode offset outputTensor inputTensors inputValidShape rootFuncID"
)
RELEASES = {"verify_graph_data_metainfo.csv": NEW, "verify_result_metadata.csv": OLD, "verify_result.csv": OLD}
PHASE = "Pass_40_CodegenPreproc"


class Run:
    """Call 10 doubles each pair of rows of raw tensor 1 into 2, and call 11 adds one to that, into 3."""

    def __init__(
        self, folder, table="verify_graph_data_metainfo.csv", header=816, dtype="float32", spoil=lambda task, box: box
    ):
        self.device, self.verify = folder / "dump_tensor_1/device_0", folder / "verify"
        self.rows = []
        device = reference = sample((6, 8), dtype)
        for call, step in ((10, lambda x: x * 2), (11, lambda x: x + 1)):
            results = []
            for i in range(3):
                task, rows = (call - 10) * 3 + i, slice(2 * i, 2 * i + 2)
                place = {
                    "task": task,
                    "call": call,
                    "offsets": (2 * i, 0),
                    "whole": (6, 8),
                    "loops": [("loop_idx_0", i)],
                    "header": header,
                }
                results.append(spoil(task, step(device[rows])))
                write_tdump(self.device, device[rows], "input0", raw=call - 9, address=call, **place)
                write_tdump(self.device, results[-1], raw=call - 8, address=call + 1, **place)
                self.save(reference[rows], call, call - 9, "COPY_IN", i)
                self.save(
                    step(reference), call, call - 8, "COPY_OUT", i, self.save(step(reference[rows]), call, "", "OP", i)
                )
            device, reference = np.concatenate(results), step(reference)
            self.save(reference, "", call - 8, "ASSEMBLE", 2, phase="tensor_graph")
        self.out = device
        with open(self.verify / table, "w", newline="") as file:
            csv.writer(file).writerows([RELEASES[table].split(), *self.rows])

    def save(self, array, call, raw, opcode, i, source="", phase=PHASE):
        name = f"{len(self.rows)}~{opcode}.data"
        (self.verify / phase).mkdir(parents=True, exist_ok=True)
        array.tofile(self.verify / phase / name)
        kind, shape = PYPTO_TYPES[array.dtype.name][2], str(list(array.shape))
        self.rows.append(
            [
                phase,
                f"s_idx=0@loop_idx_0={i}",
                raw,
                kind,
                shape,
                call,
                raw,
                opcode,
                f"[{2 * i},0]",
                name,
                source,
                "[2,8]",
                "=1+1",
            ]
        )
        return name

    def parse(self, capfd):
        return tileprobe(capfd, "dump", "parse", "--dump_tensor_path", self.device, "--verify_path", self.verify)

    def table(self):
        with open(max(self.device.parent.glob("verify_task_result_cmp~*.csv")), newline="") as file:
            return list(csv.DictReader(file))


@pytest.mark.parametrize("header", [816, 808, 784, 200])
def test_each_header_is_read_whatever_the_files_name(tmp_path, header):
    box = sample((2, 1, 3), "float16")
    path = write_tdump(tmp_path, box, "input2", offsets=(4, 0, 1), whole=(8, 1, 4), loops=[("i", 5)], header=header)
    (entry,) = dumps.read(path).entries
    assert (entry.role, entry.index, entry.offsets, entry.raw_shape, entry.raw_magic, entry.address) == (
        "input",
        2,
        [4, 0, 1],
        [8, 1, 4],
        7,
        4096,
    )
    assert entry.op == ("call10" if header == 200 else "call10@i=5")
    np.testing.assert_array_equal(*dumps.read(path.rename(tmp_path / "renamed")).values(), box, strict=True)


def test_the_name_settles_the_fp8_codes_that_a_release_swaps(tmp_path):
    box = sample(4, ml_dtypes.float8_e5m2)
    path = write_tdump(tmp_path, box, header=200, kind=(17, "float8_e5m2_t"))
    assert dumps.read(path).entries[0].array().tolist() == box.tolist()


def test_the_table_is_read_in_any_letter_case(tmp_path, capfd):
    run = Run(tmp_path)
    (table,) = run.verify.glob("*.csv")
    header, rows = table.read_text().split("\n", 1)
    table.rename(table.with_suffix(".CSV")).write_text(f"{header.swapcase()}\n{rows}")
    assert run.parse(capfd)[0] == 0
    assert [row["AB>RESULT"] for row in run.table()] == ["PASS"] * 14


@pytest.mark.parametrize(("table", "header"), list(zip(RELEASES, (816, 200, 784), strict=True)))
def test_a_right_run_passes_in_each_release(tmp_path, capfd, table, header):
    run = Run(tmp_path, table, header)
    status, report = run.parse(capfd)
    assert (status, report["notes"]) == (0, [])
    assert [row["AB>RESULT"] for row in run.table()] == ["PASS"] * 14
    assert not any(cell.startswith("=") for row in run.table() for cell in row.values())
    assert (run.device / "raw_3_FP32_o0.data").read_bytes() == run.out.tobytes()
    for path in run.device.glob("*.tdump"):
        assert path.with_suffix(".data").read_bytes() == path.read_bytes()[header:]
    assert run.parse(capfd)[0] == 0  # Its own files are not foreign.
    listed = dumps.read(run.verify)
    assert (len(listed), listed.skipped) == (len(run.rows), [])
    np.testing.assert_array_equal(list(listed.values())[-1], run.out)


@pytest.mark.parametrize("wrong", range(6))
def test_the_first_wrong_task_is_named_among_noise(tmp_path, capfd, wrong):
    run = Run(tmp_path, spoil=lambda task, box: box * np.float32(1.5 if task == wrong else 1 + 2e-7))
    for status, report in (run.parse(capfd), tileprobe(capfd, "compare", run.device, run.verify)):
        (finding,) = report["findings"]
        assert (status, finding["cause"], finding["evidence"]["task"], finding["confirmed"]) == (
            1,
            "device-data",
            wrong,
            True,
        )
    assert len(list(run.device.parent.glob("*.DETAIL/*"))) == sum(row["AB>RESULT"] == "FAIL" for row in run.table())


def test_a_wrong_input_accuses_no_task(tmp_path, capfd):
    run = Run(tmp_path)
    write_tdump(run.device, sample((2, 8), seed=9), "input0", task=1, raw=1, offsets=(2, 0), loops=[("loop_idx_0", 1)])
    (finding,) = run.parse(capfd)[1]["findings"]
    assert (finding["evidence"]["operand"], finding["confirmed"]) == ("i0", False)


@pytest.mark.parametrize(
    ("dtype", "error", "status"), [("float16", 0.004, 0), ("float32", 0.004, 1), ("int32", 0, 0), ("int32", 1, 1)]
)
def test_the_tolerance_goes_by_the_dtype(tmp_path, capfd, dtype, error, status):
    assert (
        Run(tmp_path, dtype=dtype, spoil=lambda task, box: (box * (1 + error * (task == 5))).astype(dtype)).parse(
            capfd
        )[0]
        == status
    )


def test_unequal_shapes_unsupported_types_and_bad_files(tmp_path, capfd):
    run = Run(tmp_path)
    write_tdump(
        run.device,
        run.out[4:, :5],
        task=5,
        call=11,
        raw=3,
        offsets=(4, 0),
        whole=(6, 8),
        address=12,
        loops=[("loop_idx_0", 2)],
    )
    assert run.parse(capfd)[0] == 0
    assert "common part [2, 5]" in run.table()[11]["AB>RESULT_REASON"]
    write_tdump(run.device, np.zeros(4, "uint8"), task=9, kind=(9, "hfloat4"))
    cut = write_tdump(run.device, sample(4), task=8)
    cut.write_bytes(cut.read_bytes()[:-1])
    (run.device / "empty.tdump").touch()
    (run.device / "notes.txt").write_text("hello")
    status, report = run.parse(capfd)
    assert (status, len(report["obstacles"])) == (3, 3)
    assert [row["B>:datatype"] for row in run.table() if row["AB>RESULT"] == "NO_CMP"] == ["HF4"]
    assert not cut.with_suffix(".data").exists()


@pytest.mark.parametrize("seed", range(12))
def test_random_shards_merge_as_numpy_pastes_them(tmp_path, capfd, seed):
    generator = np.random.default_rng(seed)
    whole = generator.integers(2, 12, 1 + seed % 3)
    merged, covered, conflicts = np.zeros(whole + 12, "int32"), np.zeros(whole + 12, bool), 0
    inside = tuple(map(slice, whole))
    for task in range(5):
        offsets = generator.integers(1, whole) if task else whole * 0
        box = generator.integers(1, 4, generator.integers(1, whole + 1)).astype("int32")
        write_tdump(tmp_path / "in", box, task=task, offsets=list(offsets), whole=list(whole))
        before, place = merged.copy(), tuple(map(slice, offsets, offsets + box.shape))
        merged[place] = box
        conflicts += ((before != merged) & covered)[inside].sum()
        covered[place] = True
    status, report = tileprobe(capfd, "dump", "parse", tmp_path / "in", "--out", tmp_path / "out")
    assert (status, len(os.listdir(tmp_path / "in"))) == (0, 5)
    assert (tmp_path / "out/raw_7_INT32_o0.data").read_bytes() == merged[inside].tobytes()
    noted = {key: count for note in report["notes"] for key, count in note["evidence"].items()}
    assert (noted.get("holes", 0), noted.get("conflicts", 0)) == ((~covered[inside]).sum(), conflicts)


def test_memory_that_was_read_may_be_reused_and_a_raw_shape_is_not_trusted(tmp_path, capfd):
    for task, role in enumerate(["output0", "input0", "output0"]):
        write_tdump(tmp_path / "reused", sample(4, seed=task), role, task=task)
        write_tdump(tmp_path / "sparse", sample(4), task=task, offsets=[task << 26], whole=[1 << 28])
        write_tdump(tmp_path / "huge", sample(4), task=task, offsets=[task], whole=[1 << 39])
    assert tileprobe(capfd, "dump", "parse", tmp_path / "reused")[1]["notes"] == []
    assert tileprobe(capfd, "dump", "parse", tmp_path / "sparse")[0] == 0
    assert (tmp_path / "sparse/raw_7_FP32_o0.data").stat().st_size == 1 << 30
    status, report = tileprobe(capfd, "dump", "parse", tmp_path / "huge")
    assert (status, "limit" in report["obstacles"][0]["message"]) == (3, True)


def test_compare_pairs_two_runs_and_places_a_box_in_its_tensor(tmp_path, capfd):
    right, wrong = Run(tmp_path / "a"), Run(tmp_path / "b", spoil=lambda task, box: box + (task == 5))
    status, report = tileprobe(capfd, "compare", wrong.device, right.device)
    assert (status, [each["name"] for each in report["comparisons"] if each["mismatches"]]) == (
        1,
        ["task5_3_call11.output.0"],
    )
    np.save(tmp_path / "out.npy", right.out)
    assert tileprobe(capfd, "compare", f"{wrong.device}::task4*.output.0", tmp_path / "out.npy")[0] == 0
    assert tileprobe(capfd, "compare", tmp_path / "out.npy", *wrong.device.glob("5_*output0.tdump"))[0] == 1


def test_the_simulators_own_dump_agrees_with_its_verify_folder(tmp_path, capfd, monkeypatch):
    import torch

    from tileprobe import pypto

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", "output")
    monkeypatch.setenv("PYPTO_DATADUMP_ENABLE", "true")

    @pypto.frontend.jit(verify_options={"enable_pass_verify": True, "pass_verify_save_tensor": True})
    def layer(x: pypto.Tensor(), w: pypto.Tensor(), out: pypto.Tensor()):
        pypto.set_cube_tile_shapes([16, 16], [32, 32], [32, 32])
        pypto.set_vec_tile_shapes(16, 32)
        for i in pypto.loop(3, idx_name="row"):
            rows = pypto.view(x, [16, 32], [i * 16, 0], valid_shape=[(40 - i * 16).min(16), 32])
            pypto.assemble(pypto.abs(pypto.matmul(rows, w, pypto.DT_FP32)), [i * 16, 0], out)

    layer(*(torch.from_numpy(sample((rows, 32), "float16")) for rows in (40, 32)), torch.zeros(40, 32))
    assert tileprobe(capfd, "dump", "parse", "output", "--verify", "output")[0] == 0
    assert dumps.read("output").skipped == []
    path = min(Path().glob("output/*/dump_tensor_*/*/*_output0.tdump"))
    path.write_bytes(path.read_bytes()[:-4] + np.float32(1e6).tobytes())
    (finding,) = tileprobe(capfd, "dump", "parse", "output", "--verify", "output")[1]["findings"]
    assert finding["evidence"]["file"] == str(path)
