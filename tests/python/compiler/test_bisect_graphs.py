"""`tileprobe bisect` on graph files: the vendor's dialect, written by `vendor_graphs`, and our own."""

import json
import re
import shutil

import numpy as np
import pytest
import torch
import vendor_graphs as vendor
from programs import Program
from vendor_graphs import E, Function, binary, scalar, view_attr

import tileprobe.pypto as pypto
from tileprobe import cli as command_line

LEAF = "_LEAF_program_id_00_12"


@pytest.fixture
def bisect(tmp_path_factory):
    def run(folder, *options):
        file = tmp_path_factory.mktemp("report") / "report.json"
        status = command_line.main(["bisect", str(folder), "--json", str(file), *options])
        report = json.loads(file.read_text())
        assert status == {"pass": 0, "bug": 1, "inconclusive": 3}[report["verdict"]]
        return report

    return run


def results(report):
    return {stage["name"]: stage["result"] for stage in report["stages"]}


def operation(function, magic):
    return next(each for each in function["operations"] if each["opmagic"] == magic)


def tensor(function, magic):
    return next(each for each in function["tensors"] if each["magic"] == magic)


@pytest.fixture
def folder(tmp_path):
    return vendor.write(tmp_path / "output", vendor.stages(), vendor.program())


def test_right_passes_agree_in_every_iteration_and_tail(folder, bisect):
    report = bisect(folder)
    assert report["verdict"] == "pass"
    assert list(results(report)) == ["before AutoCast", *list(vendor.stages())[1:]]
    assert results(report)["AutoCast"] == "unchanged" and results(report)["ExpandFunction"] == "same"
    assert "i=2, x: [21, 24]" in " ".join(report["assumptions"])


def test_suffixes_in_capitals(folder, bisect):
    stages = results(bisect(folder))
    for each in list(folder.glob("Pass_*/*.json")):
        each.rename(each.with_suffix(".JSON"))
    assert results(bisect(folder)) == stages


def test_other_layouts_of_the_folder(folder, bisect):
    assert bisect(folder / "Pass_01_ExpandFunction")["verdict"] == "pass"
    strategy = folder / "computation_graph" / "Strategy_00_PVC2_OOO"
    strategy.mkdir(parents=True)
    for each in folder.glob("Pass_*"):
        each.rename(strategy / each.name)
    assert "i=2" in " ".join(bisect(folder.parent)["assumptions"])
    (folder / "program.json").unlink()
    report = bisect(folder)
    assert report["verdict"] == "pass" and "no program.json" in " ".join(report["assumptions"])


def shift(function):
    operation(function, 10021)["attr"][6] = E(15)


def swap_opcode(function):
    operation(function, 10022)["opcode"] = "PAIRMIN"


def swap_operands(function):
    operation(function, 10027)["ioperands"].reverse()


def change_scalar(function):
    operation(function, 10029)["op_attr"]["SCALAR"]["value"] = 0.50001


def shrink(function):
    tensor(function, 26)["dynvalidshape"][1] = E(15)


def drop_store(function):
    function["operations"].remove(operation(function, 10031))


def overlap(function):
    tensor(function, 24)["mem_range"] = tensor(function, 21)["mem_range"]


def spoil_second_iteration(function):
    operation(function, 10030)["attr"][4] = binary(5, binary(5, "i", 8), binary(9, "i", 1))


@pytest.mark.parametrize(
    ("name", "ending", "plant", "magic", "line"),
    [
        ("InferDynShape", "", shift, 10021, 11),
        ("InferDynShape", "", shrink, 10026, 13),
        ("InferDynShape", "", drop_store, 10031, 15),
        ("InferDynShape", "", spoil_second_iteration, 10030, 15),
        ("SubgraphToFunction", LEAF, swap_operands, 10027, 13),
        ("SubgraphToFunction", LEAF, change_scalar, 10029, 14),
        ("OoOSchedule", LEAF, swap_opcode, 10022, 12),
        ("OoOSchedule", LEAF, overlap, 10024, 13),
    ],
)
def test_a_planted_fault_is_named(tmp_path, bisect, name, ending, plant, magic, line):
    stages = vendor.stages()
    plant(stages[name][ending])
    (finding,) = bisect(vendor.write(tmp_path, stages, vendor.program()))["findings"]
    assert finding["cause"] == "compiler-pass" and finding["confirmed"]
    assert finding["location"] == {"file": "kernel.py", "line": line, "pass": name}
    assert finding["evidence"]["opmagic"] == magic
    with open(finding["evidence"]["graph_file"]) as file:
        assert finding["evidence"]["opcode"] in file.readlines()[finding["evidence"]["graph_line"] - 1]
    assert ("tensor 24 at the address of tensor 21" in finding["message"]) == (plant is overlap)


def test_a_dead_tile_may_be_overwritten(tmp_path, bisect):
    stages = vendor.stages()
    leaf = stages["OoOSchedule"][LEAF]
    tensor(leaf, 28)["mem_range"] = tensor(leaf, 26)["mem_range"] = tensor(leaf, 20)["mem_range"]
    assert bisect(vendor.write(tmp_path, stages, vendor.program()))["verdict"] == "pass"


def test_passes_without_dumps_are_blamed_together(tmp_path, bisect):
    stages = vendor.stages()
    for name in ("SubgraphToFunction", "OoOSchedule"):
        swap_operands(stages[name][LEAF])
    swap_operands(stages["InferDynShape"][""])
    shutil.rmtree(vendor.write(tmp_path, stages, vendor.program()) / "Pass_02_InferDynShape")
    report = bisect(tmp_path)
    assert "no dump, between ExpandFunction and SubgraphToFunction" in report["findings"][0]["message"]
    assert results(report)["OoOSchedule"] == "still wrong"


def test_a_difference_beside_an_unknown_attribute_accuses_nobody(tmp_path, bisect):
    stages = vendor.stages()
    swap_operands(stages["OoOSchedule"][LEAF])
    operation(stages["OoOSchedule"][LEAF], 10027)["op_attr"]["op_attr_swapped"] = True
    report = bisect(vendor.write(tmp_path, stages, vendor.program()))
    assert report["verdict"] == "inconclusive" and "op_attr_swapped" in report["summary"]


def small(build):
    """A body of `x` and `y`, both [4, 8]. `build` gives the result, from the tensors 10 and 11."""
    f = Function()
    for magic, name in ((1, "x"), (2, "y")):
        f.add("VIEW", [f.port("incasts", magic, name, [4, 8])], f.tensor(9 + magic, [4, 8]), attr=view_attr([0, 0]))
    result = build(f)
    made = tensor(f.json, result)
    f.add("ASSEMBLE", [result], f.port("outcasts", 3, "out", made["shape"]), attr=view_attr([0] * len(made["shape"])))
    return {"": f.json}


def one(opcode, inputs=(10,), shape=(4, 8), **attributes):
    return lambda f: f.add(opcode, list(inputs), f.tensor(20, list(shape)), **attributes)


def chosen(opcode, inputs, **attributes):
    def build(f):
        f.add("CMP", [10, 11], f.tensor(19, [4, 8], dtype=15), op_attr_cmp_operation=4)
        return one(opcode, inputs, **attributes)(f)

    return build


def product_through_l0(f):
    turned = vendor.copy_attr(0, [0, 0], [8, 4], [4, 8], [8, 4])
    f.add("L1_TO_L0Bt", [11], f.tensor(19, [8, 4]), attr=turned)
    return one("A_MUL_B", (10, 19), (4, 4))(f)


X = np.random.default_rng(0).uniform(-3, 3, (4, 8)).round(2).astype(np.float32)
Y = np.random.default_rng(1).uniform(1, 3, (4, 8)).round(2).astype(np.float32)
MEANINGS = {
    "SUBS reversed": (one("SUBS", SCALAR=scalar(2.0), op_attr_reverseOperand=True), 2 - X),
    "DIVS": (one("DIVS", SCALAR=scalar(4.0)), X / 4),
    "LReLU": (one("LReLU", SCALAR=scalar(0.25)), np.where(X > 0, X, X / 4)),
    "S_ADD": (one("S_ADD", (10, 11)), X + Y),
    "CEIL": (one("CEIL"), np.ceil(X)),
    "ROUND": (one("ROUND", op_attr_decimals=1), np.round(X * np.float32(10)) / 10),
    "WHERE_TT": (chosen("WHERE_TT", (19, 10, 11)), np.maximum(X, Y)),
    "WHERE_ST": (chosen("WHERE_ST", (19, 11), SCALAR=scalar(7.0)), np.where(X > Y, 7, Y)),
    "EXPANDEXPDIF": (one("EXPANDEXPDIF", (10, 11)), np.exp(X - Y)),
    "ROWSUMLINE": (one("ROWSUMLINE", shape=(1, 8), op_attr_AXIS=0), X.sum(0, keepdims=True)),
    "CUM_SUM": (one("CUM_SUM", op_attr_axis=1), X.cumsum(1)),
    "TRIUL": (one("TRIUL", DYN_SCALAR=2, is_upper=True), np.triu(X, 2)),
    "PAD": (one("PAD", shape=(4, 10), SCALAR=scalar(9.0)), np.pad(X, ((0, 0), (0, 2)), constant_values=9)),
    "RANGE": (one("RANGE", (), (5,), op_attr_START=1.0, op_attr_STEP=0.5, DYN_SCALAR=4), np.arange(3, 5.5, 0.5)),
    "TRANSPOSE": (one("TRANSPOSE_VNCHWCONV", shape=(8, 4), op_attr_shape=[0, 1]), X.T),
    "RESHAPE": (one("RESHAPE", shape=(2, 16)), X.reshape(2, 16)),
    "L1_TO_L0Bt": (product_through_l0, X @ Y.T),
}


@pytest.mark.parametrize("name", MEANINGS)
def test_an_opcode_computes_what_numpy_does(tmp_path, bisect, name):
    """The stage after the pass copies NumPy's result from an input, so the finding shows how far the two are apart."""
    build, expected = MEANINGS[name]
    shape = list(expected.shape)

    def with_answer(build):
        return small(lambda f: (f.port("incasts", 4, "answer", shape), build(f))[1])

    def off_by(amount):
        return with_answer(one("ADDS", (4,), shape, SCALAR=scalar(amount)))

    (tmp_path / "inputs").mkdir()
    for parameter, array in {"x": X, "y": Y, "answer": expected.astype(np.float32)}.items():
        np.save(tmp_path / "inputs" / f"{parameter}.npy", np.ascontiguousarray(array))
    report = bisect(vendor.write(tmp_path, {"": with_answer(build), "Right": off_by(0.0), "Wrong": off_by(0.01)}))
    assert results(report)["Right"] in ("same", "rounding") and results(report)["Wrong"] == "wrong"


def test_what_the_json_lacks_comes_from_the_text_form(tmp_path, bisect):
    build = chosen("WHERE_TS", (19, 10), SCALAR=scalar(None))
    vendor.write(tmp_path, {"": small(build), "AutoCast": small(build)})
    report = bisect(tmp_path)
    assert report["verdict"] == "inconclusive" and "the value of SCALAR is neither" in report["summary"]
    for after, verdict in (("-inf", "pass"), ("inf", "bug")):
        for side, value in (("Before", "-inf"), ("After", after)):
            (file,) = tmp_path.glob(f"*/{side}*.json")
            file.with_suffix(".tifwkgr").write_text(f"  %20 = !10020 TILE_WHERE_TS(g:-1) %19, %10 #SCALAR{{{value}}}\n")
        assert bisect(tmp_path)["verdict"] == verdict


def test_a_symbolic_attribute_is_evaluated(tmp_path, bisect):
    before, after = (small(one("TRIUL", DYN_SCALAR=value, is_upper=True)) for value in (-1, "Unsupported type"))
    (file,) = vendor.write(tmp_path, {"": before, "AutoCast": after}).glob("*/After*.json")
    for text, verdict in (("(RUNTIME_Min(2, 7)+-3)", "pass"), ("(2*3)", "bug"), ("(2*", "inconclusive")):
        file.with_suffix(".tifwkgr").write_text(f"  %20 = !10020 TRIUL %10 #DYN_SCALAR{{{text}}}\n")
        assert bisect(tmp_path)["verdict"] == verdict


def rewritten(old, new):
    return lambda file: file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("pattern", "spoil", "cause"),
    [
        ("After_002*.json", lambda file: file.unlink(), r"After_002_InferDynShape_\w+\.json is missing"),
        ("After_004*ROOT.json", lambda file: file.unlink(), "the ROOT file beside .* is missing"),
        (
            "After_004*LEAF*.json",
            lambda file: file.unlink(),
            r"ROOT\.json:\d+: CALL 10002: the LEAF file .* is missing",
        ),
        ("After_002*.json", lambda file: file.write_text(file.read_text()[:900]), r"\.json.*line \d+.*not JSON"),
        ("After_002*.json", lambda file: file.write_text("[" * 100_000), "nested deeper than the limit"),
        (
            "After_002*.json",
            rewritten("PAIRMAX", "FROB"),
            r"\.json:\d+: FROB 10022: tileprobe does not know this opcode",
        ),
        ("After_002*.json", rewritten('"magic": 22', '"magic": 99'), r"line \d+.*no tensor 22"),
        ("After_002*.json", rewritten("GetViewValidShapeDim", "Frob"), "does not know the call .RUNTIME_Frob"),
        (
            "After_002*.json",
            rewritten("op_attr_EXPANDDIM", "op_attr_gm_acc"),
            "not follow the attribute op_attr_gm_acc",
        ),
    ],
)
def test_a_stage_that_cannot_be_run_does_not_agree(folder, bisect, pattern, spoil, cause):
    (file,) = folder.glob(f"*/{pattern}")
    spoil(file)
    report = bisect(folder)
    assert report["verdict"] == "inconclusive" and re.search(cause, report["summary"])
    assert results(report)[file.parent.name[8:]] == "not run"


def test_the_symbols_of_a_leaf_need_an_earlier_dump(folder, bisect):
    for each in folder.glob("Pass_0[0-3]*"):
        shutil.rmtree(each)
    for before in folder.glob("*/Before*"):
        shutil.copy(before.with_name(before.name.replace("Before", "After")), before)
    assert "lack the value of sym_24_dim_0" in bisect(folder)["summary"]


def test_given_inputs_set_the_sizes(folder, bisect, cli, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((50, 24), np.float32) * np.arange(24, dtype=np.float32))
    report = bisect(folder, "--inputs", f"x={tmp_path / 'x.npy'}")
    assert report["verdict"] == "pass" and "i=6, x: [50, 24], out: [50, 24]" in " ".join(report["assumptions"])
    np.save(tmp_path / "x.npy", np.ones((50, 25), np.float32))
    done = cli("bisect", folder, "--inputs", "x=x.npy")
    assert done.status == 2 and "x.npy is fp32[50, 25]" in done.stderr


@pytest.mark.parametrize("name", ["expand_function", "merge_view_assemble", "remove_alloc", "_program"])
def test_files_of_older_releases_load(shared, tmp_path, bisect, name):
    """They hold whole programs, and make no pair. So each is given as a pass that changes nothing."""
    original = shared / "data" / "pypto" / f"{name}.json"
    functions = json.loads(original.read_text())["functions"]
    stage = {f"_LEAF_program_id_00_{each['hash']}": each for each in functions if "leaf" in each["rawname"]}
    roots = [each for each in functions if "programs" in each]
    stage |= {"_ROOT": roots[-1]} if roots else {"": functions[1]}
    shutil.copy(original, vendor.write(tmp_path, {"": stage, "Same": stage}) / "program.json")
    report = bisect(tmp_path)
    assert report["verdict"] == "pass" if "" in stage else "has the offset of only one" in report["summary"]


def own_folder(folder, kernel, tensors):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILE_FWK_OUTPUT_DIR", str(folder))
        pypto.jit(kernel, debug_options={"compile_debug_mode": 1})(*tensors)
    (output,) = folder.glob("output_*")
    return output


@pytest.mark.parametrize("seed", [3, 12, 20, 24])
def test_our_own_passes_agree_on_random_programs(tmp_path, bisect, seed):
    program = Program(seed)
    report = bisect(own_folder(tmp_path, program.kernel(tmp_path), program.tensors()))
    assert report["verdict"] == "pass", report["summary"]


Rows = pypto.Tensor([pypto.DYNAMIC, 32], pypto.DT_FP32)


def centred(x: Rows, out: Rows):
    pypto.set_vec_tile_shapes(8, 32)
    for i in pypto.loop(0, x.shape[0], 16):
        rows = x[i : i + 16, :]
        if i == 16:
            out[i:, :] = rows * 0.5
        else:
            out[i:, :] = rows - pypto.exp(rows)


def own_operation(function, opcode):
    return next(each for each in function["operations"] if each["opcode"] == opcode)


def own_opcode(function):
    own_operation(function, "SUB")["opcode"] = "ADD"


def own_overlap(function):
    first, second = own_operation(function, "SUB")["ioperands"]
    tensor(function, second)["mem_range"] = tensor(function, first)["mem_range"]


@pytest.mark.parametrize(("name", "plant"), [("ExpandFunction", own_opcode), ("InsertSync", own_overlap)])
def test_a_fault_in_our_own_files_is_named(tmp_path, bisect, name, plant):
    output = own_folder(tmp_path, centred, [torch.zeros(37, 32), torch.zeros(37, 32)])
    files = [file for file in output.glob(f"*_{name}/After*.json") if '"SUB"' in file.read_text()]
    file = max(files, key=lambda each: "LEAF" in each.name)
    document = json.loads(file.read_text())
    plant(document["functions"][0])
    file.write_text(json.dumps(document))
    (finding,) = bisect(output)["findings"]
    location = finding["location"]
    assert __file__.endswith(location["file"])
    assert (location["line"], location["pass"]) == (centred.__code__.co_firstlineno + 7, name)
    file.unlink()
    assert "is missing" in bisect(output)["summary"]
