"""The driver: when the pipeline runs, what verifying the passes writes, passes of one's own, and `bisect`."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import tileprobe.pypto as pypto
from tileprobe import _core, passes
from tileprobe.pypto.error import PassError, VerifyError

SAVED = Path(__file__).parents[1] / "data" / "stages-1"
Rows = pypto.Tensor([pypto.DYNAMIC, 8])


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("TILE_FWK_OUTPUT_DIR", "ASCEND_WORK_PATH", "ASCEND_SLOG_PRINT_TO_STDOUT", "PYPTO_DATADUMP_ENABLE"):
        monkeypatch.delenv(variable, raising=False)


def squarer(debug_options=None, **verify_options):
    @pypto.frontend.jit(verify_options=verify_options, debug_options=debug_options)
    def square(x: Rows, out: Rows):
        pypto.set_vec_tile_shapes(4, 8)
        for row in pypto.loop(0, x.shape[0], 4, idx_name="row"):
            tile = pypto.view(x, [4, 8], [row, 0])
            pypto.assemble(tile * tile - tile, [row, 0], out)

    return square


def run(kernel, rows=6, dtype=torch.float32):
    x = (torch.arange(rows * 8).reshape(rows, 8) / 7).to(dtype)
    out = torch.zeros_like(x)
    kernel(x, out)
    return x, out


def add_in_place_of_sub(graph):
    graph.nodes("sub")[0].operation = "add"


def verify_folder():
    return max(Path().glob("output/output_*/verify_*"))


def logged():
    log = (verify_folder() / "interpreter.log").read_text()
    return dict(
        re.findall(r"function_TENSOR_\w+?_Pass_\d\d_(\w+) Verify for 1 data view list index 0 result (\w+)", log)
    )


def table(name):
    with (verify_folder() / name).open(newline="") as file:
        return list(csv.DictReader(file))


def load(path):
    _, shape, data = _core.read_tensors(path)[""]
    return torch.frombuffer(bytearray(data), dtype=torch.float32).reshape(shape)


def bisect(folder, *inputs):
    return json.loads(_core.driver.bisect_folder(folder, inputs).to_json())


def results(report):
    return {stage["name"]: stage["result"] for stage in report["stages"]}


def test_every_pass_gets_its_folder_its_row_and_its_line():
    x, out = run(squarer(enable_pass_verify=True))
    assert torch.equal(out, x * x - x)
    assert logged() == dict.fromkeys(passes.names(), "PASS")
    phases = [f"Pass_{number:02}_{name}" for number, name in enumerate(passes.names())]
    rows = table("verify_graph_result_brief.csv")
    assert [(row["A>PHASE_NAME"], row["B>PHASE_NAME"]) for row in rows] == list(
        zip(["tensor_graph", *phases], phases, strict=False)
    )
    for row in rows:
        for side in ("A>FILENAME", "B>FILENAME"):
            assert torch.equal(load(verify_folder() / row["B>PHASE_NAME"] / row[side]), out)


def test_a_filter_is_narrowed_down_to_the_wrong_pass_and_the_mismatch_only_logged(capfd):
    with passes.insert(add_in_place_of_sub, after="ExpandFunction", name="Flip"):
        x, out = run(squarer(enable_pass_verify=True, pass_verify_pass_filter=["AutoCast", "CodegenPreproc"]))
    assert torch.equal(out, x * x + x)
    assert logged() == {"AutoCast": "PASS", "Flip": "FAILED", "CodegenPreproc": "FAILED"}
    details = (verify_folder() / "verify_graph_result_brief.log").read_text()
    assert re.search(r"FIRST_WRONG_NODE\] Pass_\d\d_Flip.*\n.*`add` gives .*test_pass_verification.py:\d+", details)
    assert "warning: The pass Flip changes what `square` computes" in capfd.readouterr().err


def test_a_filter_with_a_pass_that_we_lack_says_so_and_lists_ours(capfd):
    with pytest.raises(VerifyError, match=r"names 'Expand', which tileprobe lacks; its passes are AutoCast, "):
        run(squarer(enable_pass_verify=True, pass_verify_pass_filter=["Expand"]))
    run(squarer(enable_pass_verify=True, pass_verify_pass_filter=["PadLocalBuffer"]))
    assert re.search(r"'PadLocalBuffer', which tileprobe lacks.*CodegenPreproc", capfd.readouterr().err)
    assert list(logged()) == passes.names()


def test_the_operations_of_a_task_are_listed_with_their_call():
    x, out = run(
        squarer(enable_pass_verify=True, pass_verify_save_tensor=True, pass_verify_pass_filter=["CodegenPreproc"])
    )
    rows = [row for row in table("verify_graph_data_metainfo.csv") if row["PHASE_NAME"].endswith("CodegenPreproc")]
    copy_in, *_, copy_out = (row for row in rows if row["LOOP_INFO"] == "row=4")
    assert (copy_in[":opcode"], copy_out[":opcode"], copy_in["OP_ATTR_SYM_OFFSET"]) == ("COPY_IN", "COPY_OUT", "[4,0]")
    assert copy_in["ROOT_CALL:opmagic"] == copy_out["ROOT_CALL:opmagic"] != ""
    (compared,) = table("verify_graph_result_brief.csv")
    assert copy_in["ROOT_CALL:rawmagic"] != copy_out["ROOT_CALL:rawmagic"] == compared["B>:rawmagic"]
    folder = verify_folder() / copy_in["PHASE_NAME"]
    assert torch.equal(load(folder / copy_in["FILENAME"]), x[4:])
    assert torch.equal(load(folder / copy_out["INPUT:FILENAMES"]), out[4:])


def test_a_kernel_is_compiled_once_and_its_nodes_are_numbered():
    magics = []
    kernel = squarer()

    def count(graph):
        magics.append([node.attributes["magic"] for node in graph.nodes()])

    with passes.insert(count, after="CodegenPreproc"):
        for rows in (6, 9, 6):
            x, out = run(kernel, rows)
            assert torch.equal(out, x * x - x)
    (numbers,) = magics
    assert len(set(numbers)) == len(numbers)
    assert not list(Path().iterdir())


def test_auto_cast_is_judged_against_fp64():
    run(squarer(enable_pass_verify=True), dtype=torch.bfloat16)
    report = bisect("output")
    assert (report["verdict"], results(report)["AutoCast"]) == ("pass", "rounding")


def test_garbage_that_differs_is_no_difference():
    @pypto.frontend.jit
    def overread(x: Rows, out: Rows):
        pypto.set_vec_tile_shapes(8, 8)
        pypto.assemble(pypto.view(x, [8, 8], [0, 0], valid_shape=[8, 8]) * 2.0, [0, 0], out)

    def negate_the_garbage(graph):
        (store,) = graph.nodes("assemble")
        rest = store.insert_after("view", store.operands[1], shape=[2, 8], offsets=[6, 0])
        negated = rest.insert_after("neg", rest.result)
        negated.insert_after("assemble", store.operands[0], negated.result, offsets=[6, 0])

    x, plain, out = torch.ones(6, 8), torch.zeros(8, 8), torch.zeros(8, 8)
    overread(x, plain)
    with passes.insert(negate_the_garbage, after="AutoCast", keeps_bits=True), passes.options(verify=True):
        overread(x, out)
    assert torch.equal(out[:6], 2 * x)
    assert not torch.equal(out, plain)


def test_a_tile_that_does_not_fit_is_a_pass_error_only_in_the_pipeline():
    def kernel(x: pypto.Tensor(), out: pypto.Tensor()):
        pypto.set_vec_tile_shapes(256, 256)
        out[:] = x + x

    x, out = torch.ones(256, 256), torch.zeros(256, 256)
    pypto.frontend.jit(kernel)(x, out)
    with pytest.raises(PassError, match=r"needs \d+ bytes of UB.*would fit"):
        pypto.frontend.jit(kernel, verify_options={"enable_pass_verify": True})(x, out)


def test_past_a_limit_of_ours_an_option_only_warns(capfd):
    def kernel(x: pypto.Tensor(), out: pypto.Tensor()):
        pypto.set_vec_tile_shapes(1, 8)
        out[:] = x + x

    x, out = torch.ones(2048, 4096), torch.zeros(2048, 4096)
    pypto.frontend.jit(kernel, debug_options={"runtime_debug_mode": 1})(x, out)
    assert torch.equal(out, 2 * x)
    assert "`kernel` stays on the interpreter, as ExpandFunction cannot compile it" in capfd.readouterr().err
    with passes.options(full=True), pytest.raises(PassError, match="ExpandFunction cannot compile it"):
        pypto.frontend.jit(kernel)(x, out)


def raising(graph):
    raise KeyError("no such node")


def use_before_definition(graph):
    graph.nodes("mul")[0].move_after(graph.nodes("sub")[0])


def forget_an_address(graph):
    graph.nodes("mul")[0].result.address = None


def add_a_parameter(graph):
    graph.parameters.append(passes.Value("fp32", [8]))


@pytest.mark.parametrize(
    ("function", "after", "message"),
    [
        (raising, "AutoCast", r"fails: test_pass_verification.py:\d+: KeyError: 'no such node'"),
        (lambda graph: 7, "AutoCast", "fails: it returns a int"),
        (
            use_before_definition,
            "ExpandFunction",
            r"fails: it leaves a malformed graph: node \d+ \(`\w+`, .*not defined",
        ),
        (add_a_parameter, "tensor_graph", "fails: it changes the kernel's parameters"),
        (forget_an_address, "AllocateMemory", "leaves a graph that InsertSync refuses"),
        (forget_an_address, "GlobalMemoryReuse", "leaves a graph that the machine refuses"),
    ],
)
def test_a_broken_pass_is_blamed(function, after, message):
    with (
        passes.insert(lambda graph: None, after="tensor_graph", name="Harmless"),
        passes.insert(function, after=after, name="Broken"),
        pytest.raises(PassError, match=f"the pass Broken {message}"),
    ):
        run(squarer())


def test_insert_keeps_an_order_and_refuses_wrong_names():
    ours, order = passes.names(), []
    with (
        passes.insert(lambda graph: order.append("A"), after="AutoCast", name="A"),
        passes.insert(lambda graph: order.append("B"), after="AutoCast", name="B"),
        passes.insert(lambda graph: order.append("C"), after="A", name="C"),
    ):
        run(squarer())
        assert order == passes.names()[1:4] == ["A", "C", "B"]
        for keywords, message in [
            ({"after": "Nowhere"}, "there is no pass 'Nowhere' to follow; there are tensor_graph, AutoCast"),
            ({"after": "A", "name": "B"}, "is taken"),
            ({"after": "A", "name": "../up"}, "cannot name a pass"),
        ]:
            with pytest.raises(ValueError, match=message):
                passes.insert(raising, **keywords)
    assert passes.names() == ours


def test_a_graph_comes_back_from_python_as_it_was():
    text = (SAVED.parent / "graph-1.txt").read_text()
    assert passes.Graph.from_text(text).finish().json() == _core.ir.Graph.from_text(text).json()


def test_the_manuals_pass_works():
    manual = (Path(__file__).parents[3] / "docs" / "compiler.md").read_text()

    @pypto.frontend.jit
    def kernel(x: pypto.Tensor(), out: pypto.Tensor()):
        pypto.set_vec_tile_shapes(8, 8)
        out[:] = (x + 1.0) / x

    x, out = torch.linspace(1, 9, 64).reshape(8, 8), torch.zeros(8, 8)
    exec(re.search(r"```python\n(from tileprobe import passes.*?)```", manual, re.DOTALL)[1], locals().copy())
    assert torch.equal(out, (x + 1) * x.reciprocal())


def test_bisect_verifies_a_saved_run_on_its_inputs_or_on_others(cli, tmp_path):
    def wrong_if_negative(graph):
        (node,) = graph.nodes("sub")
        node.operands[1] = node.insert_before("abs", node.operands[1]).result

    with passes.insert(wrong_if_negative, after="InferDynShape"):
        run(squarer(enable_pass_verify=True))
    report = bisect("output")
    assert (report["verdict"], list(results(report))[-1]) == ("pass", passes.names()[-1])

    np.save("x.npy", np.linspace(-1, 1, 48, dtype=np.float32).reshape(6, 8))
    done = cli("bisect", "output", "--json", "report.json", "--inputs", "x=x.npy")
    (finding,) = done.report["findings"]
    assert (done.status, finding["location"]["pass"], finding["evidence"]["operation"]) == (
        1,
        "wrong_if_negative",
        "abs",
    )
    assert "not the vendor's" in " ".join(done.stdout.split())


def test_bisect_reads_version_1_and_finds_the_node_without_hints():
    report = bisect(SAVED)
    assert results(report) == {"tensor_graph": "reference", "Idle": "unchanged", "Tile": "wrong", "Fuse": "still wrong"}
    (finding,) = report["findings"]
    assert (finding["location"]["line"], finding["evidence"]["node"], finding["evidence"]["operation"]) == (4, 6, "add")


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text(path.read_text()[:200])])
def test_a_stage_that_cannot_be_read_never_counts_as_agreeing(damage):
    shutil.copytree(SAVED, "saved")
    damage(Path("saved/Pass_01_Tile.ir"))
    shutil.copy("saved/tensor_graph.ir", "saved/Pass_02_Fuse.ir")
    report = bisect("saved")
    assert (report["verdict"], results(report)["Tile"]) == ("inconclusive", "not run")
    assert "Pass_01_Tile.ir" in report["obstacles"][0]["message"]


def test_bisect_takes_files_as_windows_saves_them():
    for file in Path(shutil.copytree(SAVED, "saved")).glob("*.ir"):
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert results(bisect("saved")) == results(bisect(SAVED))
    np.save("saved/x.npy", np.zeros((4, 9), np.float32))
    Path("saved/x.npy").rename("saved/x.NPY")
    with pytest.raises(_core.InputError, match=r"x.NPY is fp32\[4, 9\]"):
        bisect("saved", "saved")


@pytest.mark.parametrize(
    ("old", "new", "inputs", "message"),
    [
        ('"version": 1', '"version": 2', [], "version 2, and this tileprobe reads up to version 1"),
        ("{", "", [], "not valid JSON"),
        ('"tensor_graph.ir"', '"../tensor_graph.ir"', [], "is not the name of a file"),
        ('"offset": 0', '"offset": 64', [], "too few for the input `x`"),
        ("", "", ["y=wide.npy"], "names no parameter; they are out, x"),
        ("", "", ["x=wide.npy"], r"wide.npy is fp32\[4, 9\], but `x` of `square` is fp32\[4, 8\]"),
        ("", "", ["nothing"], "neither a folder nor PARAMETER=FILE"),
    ],
)
def test_bisect_refuses_bad_input(old, new, inputs, message):
    manifest = Path(shutil.copytree(SAVED, "saved"), "tileprobe_stages.json")
    manifest.write_text(manifest.read_text().replace(old, new, 1))
    np.save("wide.npy", np.zeros((4, 9), np.float32))
    with pytest.raises(_core.InputError, match=message):
        bisect("saved", *inputs)


def test_bisect_says_which_folders_it_takes():
    run(squarer(enable_pass_verify=True, pass_verify_pass_filter=[]))
    with pytest.raises(_core.InputError, match=r"holds no stages of a compilation; give .*enable_pass_verify"):
        bisect("output")


SCRIPT = """\
import sys, pypto, torch
from tileprobe import passes

@pypto.frontend.jit
def kernel(x: pypto.Tensor(), y: pypto.Tensor(), out: pypto.Tensor()):
    pypto.set_vec_tile_shapes(8, 8)
    difference = x - y
    out[:] = pypto.exp(difference)

def swap(graph):
    graph.nodes("sub")[0].operands.reverse()

passes.insert(swap, after="CodegenPreproc")
x, y, out = torch.rand(8, 8), torch.rand(8, 8), torch.empty(8, 8)
kernel(x, y, out)
"""


def test_verify_passes_fails_a_run_that_checks_nothing(cli, tmp_path):
    (tmp_path / "test.py").write_text(SCRIPT)
    done = cli("run", "test.py", "--verify-passes")
    assert done.status == 1
    assert "The pass swap changes what `kernel` computes: `sub` takes another value" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["test.py"]


def test_debug_tells_a_wrong_pass_from_the_kernels_own_fault(cli, tmp_path):
    (tmp_path / "test.py").write_text(SCRIPT + "torch.testing.assert_close(out, torch.tanh(x - y))\n")
    findings = cli("debug", "test.py").report["findings"]
    assert [(each["cause"], each["location"]) for each in findings] == [
        ("compiler-pass", {"file": "test.py", "line": 7, "pass": "swap"}),
        ("formula", {"file": "test.py", "line": 8}),
    ]
