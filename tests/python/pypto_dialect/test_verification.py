"""Tensor Graph verification, as the vendor's manual describes it."""

import csv
import math
import re
import resource

import numpy as np
import pytest
import torch

import tileprobe.pypto as pypto
from tileprobe._core import InputError, read_tensors
from tileprobe.ascendc import KernelError

ENABLED = {"enable_pass_verify": True, "pass_verify_pass_filter": []}


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("TILE_FWK_OUTPUT_DIR", "ASCEND_WORK_PATH", "ASCEND_SLOG_PRINT_TO_STDOUT"):
        monkeypatch.delenv(variable, raising=False)
    with pypto.options():
        yield


def doubler(probe=lambda tile, i: None, **options):
    @pypto.frontend.jit(verify_options=ENABLED | options)
    def double(x: pypto.Tensor([pypto.DYNAMIC, pypto.STATIC]), out: pypto.Tensor([pypto.DYNAMIC, pypto.STATIC])):
        pypto.set_vec_tile_shapes(4, 8)
        for i in pypto.loop((x.shape[0] + 3) // 4, idx_name="row"):
            tile = pypto.view(x, [4, x.shape[1]], [i * 4, 0])
            probe(tile, i)
            pypto.assemble(tile + tile, [i * 4, 0], out)

    return double


def sample(rows=6, columns=2):
    return torch.arange(rows * columns, dtype=torch.float32).reshape(rows, columns)


def run(kernel, x=None, golden=None):
    x = sample() if x is None else x
    if golden is not None:
        pypto.set_verify_golden_data(goldens=[None, golden])
    kernel(x, torch.zeros_like(x))


def latest(root):
    return max(root.glob("output/output_*/verify_*"))


def results(folder):
    return re.findall(r"index \d+ result (\w+)$", (folder / "interpreter.log").read_text(), re.MULTILINE)


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, strict=True))


def load(path):
    dtype, shape, data = read_tensors(path)[""]
    assert dtype == "fp32"
    return np.frombuffer(data, np.float32).reshape(shape).tolist()


def test_a_pass_leaves_the_manuals_folder(tmp_path, capsys):
    run(doubler(), golden=2 * sample())
    folder = latest(tmp_path)
    assert sorted(path.name for path in folder.iterdir()) == [
        "interpreter.log",
        "tensor_graph",
        "verify_graph_data_metainfo.csv",
        "verify_graph_result_brief.csv",
        "verify_graph_result_brief.log",
    ]
    line = r"\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\]\[EVENT\]\[tid:\d+\] tensor_graph Verify for 2 data view list index "
    assert re.fullmatch(f"{line}0 result NO_COMPARE\n{line}1 result PASS\n", (folder / "interpreter.log").read_text())
    (row,) = rows(folder / "verify_graph_result_brief.csv")
    assert (row["IO_FLAG"], row[":symbol"], row[":validshape"], row["AB>RESULT"]) == ("a1", "out", "[6,2]", "PASS")
    for side in ("A>FILENAME", "B>FILENAME"):
        assert load(folder / "tensor_graph" / row[side]) == (2 * sample()).tolist()
    assert capsys.readouterr().out == ""


def test_a_failure_is_logged_with_its_statistics(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ASCEND_SLOG_PRINT_TO_STDOUT", "1")
    x = torch.randn(50, 40, generator=torch.Generator().manual_seed(0))
    golden = 2 * x
    golden[3:6] += torch.linspace(1, 2, 40)
    run(doubler(), x, golden)
    folder = latest(tmp_path)
    log = (folder / "interpreter.log").read_text()
    assert re.search(r"\[ERROR\].* \[VERIFY\]:ErrCode: 0xB4001U! tensor_graph .* index 1 result FAILED\n", log)
    assert capsys.readouterr().out == log

    a, b = golden.double().flatten(), 2 * x.double().flatten()
    error = (a - b).abs()
    relative = error / ((a.abs() + b.abs()) / 2)
    (row,) = rows(folder / "verify_graph_result_brief.csv")
    assert (row["AB>RESULT"], row["AB>fail_cnt/warn_cnt/tol_cnt"]) == ("FAIL", "120/120/2")
    expected = {"AB>mae": error.mean(), "AB>mre": relative.mean(), "AB>mae_top8": error.topk(8).values.mean()}
    expected |= {"A>max": a.max(), "B>min": b.min(), "A>avg": a.mean(), "B>aavg": b.abs().mean()}
    assert {key: float(row[key]) for key in expected} == pytest.approx({k: v.item() for k, v in expected.items()})
    details = (folder / "verify_graph_result_brief.log").read_text().splitlines()
    assert details[0].startswith("[VERIFY:FAIL] tensor_graph")
    assert details[2].startswith("firstk,0,120,[3,0],")
    assert len(details) == 2 + 2 * 64
    assert relative[int(details[2 + 64].split(",")[2])] == relative.max()


@pytest.mark.parametrize(
    ("count", "wrong", "result", "golden", "verdict"),
    [
        (100, 5, 1.0, 1.01, "PASS"),  # Half the root of the count may warn,
        (100, 6, 1.0, 1.01, "FAILED"),
        (3000, 3, 1.0, 1.01, "PASS"),  # or a thousandth, once that is one or more.
        (3000, 4, 1.0, 1.01, "FAILED"),
        (100, 100, 1.0, 1.0019, "PASS"),
        (100, 1, 1.0, 1.27, "PASS"),  # 128 times the tolerance is 0.274.
        (100, 1, 1.0, 1.28, "FAILED"),
        (100, 1, math.nan, 1.0, "FAILED"),
        (100, 1, math.inf, 1.0, "FAILED"),
        (100, 1, math.inf, -math.inf, "FAILED"),
        (100, 50, math.nan, math.nan, "PASS"),
        (100, 50, -math.inf, -math.inf, "PASS"),
        (100, 1, 1.0, math.nan, "PASS"),
    ],
)
def test_the_pass_rule(tmp_path, count, wrong, result, golden, verdict):
    x, expected = torch.full((1, count), 0.5), torch.ones(1, count)
    x[0, :wrong], expected[0, :wrong] = result / 2, golden
    run(doubler(), x, expected)
    assert results(latest(tmp_path)) == ["NO_COMPARE", verdict]


def test_the_tolerance_is_rtol_then_atol(tmp_path):
    for tolerances, verdict in (([0.2, 0.0], "PASS"), ([0.0, 0.2], "FAILED")):
        run(doubler(pass_verify_error_tol=tolerances), golden=2.2 * sample())
        assert results(latest(tmp_path))[1] == verdict


def test_every_operations_output_is_saved_and_listed(tmp_path):
    def probe(tile, i):
        tile.name = 'a "tile",\nof x'

    run(doubler(probe, pass_verify_save_tensor=True))
    folder = latest(tmp_path)
    listed = rows(folder / "verify_graph_data_metainfo.csv")
    assert len(listed[0]) == 36
    assert {row["FILENAME"] for row in listed} == {path.name for path in (folder / "tensor_graph").iterdir()}
    view, add, assemble = (row for row in listed if row["LOOP_INFO"] == "row=1")
    assert [row[":opcode"] for row in (view, add, assemble)] == ["VIEW", "ADD", "ASSEMBLE"]
    assert (view[":symbol"], view[":shape"], view[":validshape"]) == ('a "tile",\nof x', "[4,2]", "[2,2]")
    assert add["INPUT:FILENAMES"] == f"{view['FILENAME']};{view['FILENAME']}"
    assert load(folder / "tensor_graph" / add["FILENAME"]) == (2 * sample()[4:]).tolist()
    assert load(folder / "tensor_graph" / assemble["FILENAME"]) == (2 * sample()).tolist()
    assert (folder / "interpreter.log").read_text().endswith("tensor_graph Verify NO_COMPARE\n")


def test_print_shows_types_values_and_scalars_where_its_condition_holds(capsys):
    run(doubler(lambda tile, i: pypto.pass_verify_print("$s ", 7, " i=", i, ": ", tile, cond=i == 1)), sample() / 3)
    assert capsys.readouterr().out == "$s 7 i=1: <4x2xFP32/2x2xFP32>\n[[2.667 3]\n [3.333 3.667]]\n"


def test_print_names_and_shortens_a_large_tensor(capsys):
    @pypto.frontend.jit(verify_options=ENABLED)
    def show(x: pypto.Tensor()):
        pypto.pass_verify_print(x)

    show(torch.arange(2000).reshape(200, 10) + 2**60)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "x:<200x10xINT64/200x10xINT64>"
    assert lines[1] == "[[{} {} {} ... {} {} {}]".format(*(2**60 + i for i in (0, 1, 2, 7, 8, 9)))
    assert (len(lines), lines[4]) == (8, " ...")


def test_save_writes_the_valid_part_under_names_that_stay_in_the_folder(tmp_path):
    def probe(tile, i):
        pypto.pass_verify_save(tile, "t_$i", i=i * 10)
        pypto.pass_verify_save(tile, "again")
        for name in ("../up", "/root\0", "", "5$", "n" * 300):
            pypto.pass_verify_save(tile, name, cond=i == 0)

    run(doubler(probe))
    (folder,) = tmp_path.glob("output/output_*/tensor")
    stems = {"t_0", "t_10", "again", "again_0001", "_._up", "_root_", "_", "5$", "n" * 200}
    assert set(tmp_path.rglob("*.data")) == {folder / f"{stem}.data" for stem in stems}
    assert (folder / "t_10.csv").read_text() == "key,value\ndtype,7\nshape,2x2\nelement_count,4\n"
    assert (folder / "t_10.data").read_bytes() == sample()[4:].numpy().tobytes()
    assert load(folder / "again_0001.data") == sample()[4:].tolist()


def test_nothing_happens_unless_it_is_enabled(tmp_path, capsys):
    def probe(tile, i):
        pypto.pass_verify_print(tile)
        pypto.pass_verify_save(tile, "t")

    run(doubler(probe, enable_pass_verify=False, pass_verify_save_tensor=True), golden=sample())
    assert (list(tmp_path.iterdir()), capsys.readouterr().out) == ([], "")


def test_a_kernel_is_verified_once_and_again_for_new_goldens(tmp_path):
    kernel = doubler()
    for golden in (2 * sample(), None, sample()):
        run(kernel, golden=golden)
    assert [results(folder)[1] for folder in sorted(tmp_path.glob("output/*/verify_*"))] == ["PASS", "FAILED"]


def test_the_graph_is_verified_as_it_was_before_auto_cast(tmp_path):
    @pypto.frontend.jit(verify_options=ENABLED)
    def there_and_back(x: pypto.Tensor(), out: pypto.Tensor()):
        pypto.set_vec_tile_shapes(8, 8)
        out[:] = (x + 256.0) - 256.0

    x = (sample() / 4).bfloat16()
    out = torch.zeros_like(x)
    pypto.set_verify_golden_data(goldens=[None, (x + 256) - 256])
    there_and_back(x, out)
    assert results(latest(tmp_path))[1] == "PASS"
    assert torch.equal(out, x)


def test_a_traced_function_is_verified_on_copies_of_its_tensors(tmp_path):
    data = [sample(), torch.zeros(6, 2)]
    pypto.set_verify_options(**ENABLED)
    pypto.set_verify_golden_data(data, [pypto.from_torch(sample()), 2 * sample()])
    x, out = pypto.tensor([6, 2], pypto.DT_FP32), pypto.tensor([6, 2], pypto.DT_FP32)
    with pypto.function("traced", x, out):
        pypto.set_vec_tile_shapes(8, 8)
        out[:] = x + x
    assert results(latest(tmp_path)) == ["PASS", "PASS"]
    assert not data[1].any()


def test_the_folder_follows_the_variables_and_the_option(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_WORK_PATH", "work")
    run(doubler())
    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path / "base"))
    run(doubler())
    run(doubler(pass_verify_save_tensor_dir="own/deep"))
    found = [
        re.sub(r"(output|verify)_[^/]*", r"\1", str(log.parent.relative_to(tmp_path)))
        for log in tmp_path.rglob("interpreter.log")
    ]
    assert sorted(found) == ["base/output/verify", "own/deep/verify", "work/pypto/output/verify"]


def test_a_launch_that_does_not_end_is_logged_as_an_exception(tmp_path, monkeypatch):
    def out_of_time(*arguments):
        raise KernelError("it ran out of time")

    monkeypatch.setattr("tileprobe._core.launch_graph", out_of_time)
    with pytest.raises(KernelError):
        run(doubler(), golden=2 * sample())
    folder = latest(tmp_path)
    assert [row["AB>RESULT"] for row in rows(folder / "verify_graph_result_brief.csv")] == ["EXCEPTION"]
    assert (folder / "verify_graph_result_brief.log").read_text().endswith("\nit ran out of time\n")


def test_a_folder_that_cannot_be_made_is_refused_before_the_run(tmp_path):
    (tmp_path / "output").write_text("in the way")
    out = torch.zeros(6, 2)
    with pytest.raises(InputError, match=r"cannot write the verification's results to .*/output: Not a directory"):
        doubler()(sample(), out)
    assert not out.any()


def test_a_write_that_fails_leaves_nothing(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(InputError, match=r"ASSEMBLE.*\.data: File too large"):
            run(doubler(pass_verify_save_tensor=True), sample(16, 1 << 15))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list((tmp_path / "output").iterdir()) == []


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: run(doubler(), golden=sample().half()), "FB4003.*float16"),
        (lambda: run(doubler(), golden=sample(2, 6)), r"FB4002.*\[2, 6\]"),
        (lambda: run(doubler(), golden=[1.0]), r"goldens\[1\] is no torch tensor"),
        (lambda: run(doubler(), golden=sample().to("meta")), "must be on CPU"),
        (lambda: run(doubler(lambda tile, i: pypto.pass_verify_save(tile, "t$j", i=i))), r"no keyword gives \$j"),
    ],
)
def test_bad_input_is_rejected_with_the_users_line(tmp_path, action, message):
    with pytest.raises(pypto.error.PyptoError, match=message) as caught:
        action()
    assert "test_verification.py:" in str(caught.value)
    assert list(tmp_path.iterdir()) == []


SCRIPT = """\
import pypto, torch

@pypto.frontend.jit(verify_options={"enable_pass_verify": True})
def double(x: pypto.Tensor(), out: pypto.Tensor()):
    pypto.set_vec_tile_shapes(8, 8)
    out[:] = x + x

def launch(*goldens):
    pypto.set_verify_golden_data(goldens=goldens)
    double(x, out)

x, out = torch.ones(8, 8), torch.empty(8, 8)
"""


def test_debug_counts_the_goldens_as_the_tests_comparison(tmp_path, cli):
    (tmp_path / "test.py").write_text(SCRIPT + "launch(None, 2 * x)")
    report = cli("debug", "test.py").report
    assert report["verdict"] == "pass"
    assert [(entry["name"], entry["mismatches"]) for entry in report["comparisons"]] == [("out", 0)]


def test_debug_keeps_a_failure_that_a_looser_check_lets_through(tmp_path, cli):
    lines = "launch(2 * x)\nlaunch(None, 2.1 * x)\nassert torch.allclose(out, 2.1 * x, atol=1)"
    (tmp_path / "test.py").write_text(SCRIPT + lines)
    report = cli("debug", "test.py").report
    assert report["verdict"] != "pass"
    assert [entry["mismatches"] for entry in report["comparisons"]] == [64, 0]
    assert [obstacle["kind"] for obstacle in report["obstacles"]] == ["unpaired"]
