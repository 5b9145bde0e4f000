"""`compare` on the dumps of whole networks."""

import numpy as np
import pytest
from network_dumps import BF16, Op, compare, first, mlp, save_npy, write_msprobe, write_operators, zero_tail

FAULTY = "Functional.linear.5.forward"
FAULTS = {
    "tail": zero_tail,
    "scale": lambda output: output * 1.1,
    "shift": lambda output: np.roll(output, 1),
    "noise": lambda output: output + np.random.default_rng(5).standard_normal(output.shape) * 0.2,
}


@pytest.fixture
def judge(tmp_path_factory):
    def run(actual, golden, save=save_npy, **options):
        return compare(
            *(write_msprobe(tmp_path_factory.mktemp("run"), ops, save) for ops in (actual, golden)), **options
        )

    return run


def drawn(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def as_device_operators(ops):
    """Other names, the weights first, and a cast after each product."""
    types, renamed = {"linear": "MatMulV2", "layer_norm": "LayerNormV3", "silu": "Swish", "add": "Add"}, []
    for number, op in enumerate(ops):
        kind = types[op.key.split(".")[1]]
        renamed.append(Op(f"{kind}.node_{number}", op.inputs[::-1], op.outputs))
        if kind == "MatMulV2":
            renamed.append(Op(f"Cast.trans_{number}", op.outputs, op.outputs))
    return renamed


def test_equal_runs_pass(judge):
    assert judge(mlp(), mlp())["verdict"] == "pass"


@pytest.mark.parametrize("save", [save_npy, None])
@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_drift_is_no_fault(judge, dtype, save):
    report = judge(mlp(dtype, layers=12), mlp(layers=12), save)
    assert (report["verdict"], report["findings"], report["notes"]) == ("acceptable" if save else "pass", [], [])


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("dtype", [np.float32, BF16])
def test_the_first_operator_whose_inputs_agree_is_named(judge, dtype, fault):
    report = judge(mlp(dtype, spoil={FAULTY: FAULTS[fault]}), mlp())
    assert (report["verdict"], first(report)) == ("bug", FAULTY)
    (finding,) = report["findings"]
    assert (finding["evidence"]["operator"], finding["confirmed"]) == (FAULTY, dtype == np.float32)
    assert report["comparisons"][0]["name"] == f"{FAULTY}.output.0"


@pytest.mark.parametrize("golden_save", [save_npy, None])
def test_statistics_alone_show_a_scale(tmp_path, golden_save):
    actual = write_msprobe(tmp_path / "a", mlp(BF16, spoil={FAULTY: FAULTS["scale"]}), save=None)
    report = compare(actual, write_msprobe(tmp_path / "g", mlp(), golden_save))
    assert first(report) == FAULTY
    assert "statistics stand for" in report["assumptions"][0]


@pytest.mark.parametrize("golden_kind", ["operator", "msprobe"])
@pytest.mark.parametrize("fault", [None, "tail", "noise"])
def test_other_names_counts_and_types(tmp_path, fault, golden_kind):
    ops = mlp(np.float16, spoil={FAULTY: FAULTS[fault]} if fault else None)
    actual = write_operators(tmp_path / "actual", as_device_operators(ops), device=3)
    if golden_kind == "operator":
        named = [op._replace(key=op.key.removeprefix("Functional.").replace(".forward", "")) for op in mlp()]
        golden = write_operators(tmp_path / "golden", named, "20260202000000")
    else:
        golden = write_msprobe(tmp_path / "golden", mlp())
    report = compare(actual, golden)
    assert report["verdict"] == ("bug" if fault else "acceptable")
    assert fault is None or first(report).startswith("MatMulV2.node_13.")
    alone = [row["actual"].partition(".")[0] for row in report["network"]["operators"] if row["result"] == "unpaired"]
    assert alone == ["Cast"] * 8


@pytest.mark.parametrize("save", [save_npy, None])
def test_an_extra_call_shifts_the_counters(judge, save):
    ops = mlp(spoil={FAULTY: FAULTS["scale"]})
    ops.insert(1, Op("Functional.linear.-1.forward", [drawn(32, 64), drawn(64, 64)], [drawn(32, 64, seed=1) * 3]))
    for place, op in enumerate(ops):
        if (words := op.key.split("."))[1] == "linear":
            ops[place] = op._replace(key=f"Functional.linear.{int(words[2]) + 1}.forward")
    evidence = judge(ops, mlp(), save)["findings"][0]["evidence"]
    assert (evidence["operator"], evidence["golden_operator"]) == ("Functional.linear.6.forward", FAULTY)


def test_a_fused_operator_pairs_with_the_last_of_its_parts(judge):
    golden = []
    for op in mlp():
        if "silu" in op.key:
            gate = 1 / (1 + np.exp(-op.inputs[0]))
            golden.append(Op(op.key.replace("silu", "sigmoid"), op.inputs, [gate]))
            op = Op(op.key.replace("silu", "mul"), [gate, *op.inputs], op.outputs)
        golden.append(op)
    assert judge(mlp(np.float16), golden)["verdict"] == "acceptable"
    assert judge(golden, mlp(np.float16))["verdict"] == "acceptable"


def test_operators_that_ran_in_another_order(tmp_path):
    x = drawn(16, 32)
    products = [Op(f"MatMul.{name}", [x, w := drawn(32, 32, seed=i + 1)], [x @ w]) for i, name in enumerate("qkv")]
    swapped = [op._replace(key=f"MatMul.m{i}") for i, op in enumerate(products[::-1])]
    report = compare(write_operators(tmp_path / "a", swapped), write_operators(tmp_path / "g", products))
    assert report["verdict"] == "pass"


def test_without_dumped_inputs_the_first_output_that_departs_is_named(judge):
    actual, golden = ([op._replace(inputs=[]) for op in ops] for ops in (mlp(BF16, spoil={FAULTY: zero_tail}), mlp()))
    report = judge(actual, golden)
    assert first(report) == FAULTY
    assert "inputs were not dumped" in report["findings"][0]["seen"]


@pytest.mark.parametrize("save", [save_npy, None])
def test_the_first_nan_and_the_overflow_behind_it(judge, save):
    large = {"Functional.add.1.forward": lambda output: output * 3e4}
    report = judge(mlp(np.float16, spoil=large), mlp(spoil=large), save)
    assert first(report) == first(report, "first_infinity") == "Functional.add.1.forward"
    assert report["findings"][0]["cause"] == "overflow"
    assert first(report, "first_nan") == "Functional.layer_norm.2.forward"
    assert "which was given an infinity" in report["summary"]


def test_a_nan_that_both_runs_have_is_told_and_not_blamed(judge):
    ops = mlp(spoil={FAULTY: lambda output: output * np.nan})
    report = judge(ops, ops)
    assert (report["verdict"], first(report, "first_nan")) == ("pass", FAULTY)


def test_other_data_is_not_blamed_on_an_operator(judge):
    report = judge(mlp(seed=1), mlp())
    assert report["network"]["operators"][report["network"]["first_wrong"]]["result"] == "wrong-input"
    assert "first differ in input.0" in report["summary"]


def _softmax(x):
    return np.exp(x - x.max(-1, keepdims=True)) / np.exp(x - x.max(-1, keepdims=True)).sum(-1, keepdims=True)


def _masked(x, dtype):
    return np.where(np.tri(64, dtype=bool), x, -65504 if dtype == np.float16 else -3e38)


X, Y = drawn(64, 64), drawn(64, 64, seed=1)
ILL_CONDITIONED = {
    "sub": (np.subtract, X, X + Y / 300),
    "sum": (np.sum, X - X.mean()),
    "softmax": (_softmax, X + 60),
    "reciprocal": (lambda x: 1 / (x - 0.50001), X),
    "sin": (np.sin, X * 50),
    "round": (np.round, X),
    "argmax": (lambda x: x.argmax(-1), X / 50 + 1),
    "gt": (np.greater, X, X + Y / 300),
    "layer_norm": (lambda x: (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True), X + 20),
    "dropout": (lambda x: x * np.random.default_rng(int(x.sum() * 1e6) % 2**32).integers(2, size=x.shape), X),
    "mystery": (lambda x: np.tanh(20 * (x - 1)), X / 20 + 1),
}


@pytest.mark.parametrize("save", [save_npy, None])
@pytest.mark.parametrize("api", ILL_CONDITIONED)
def test_an_operator_that_magnifies_rounding_is_not_accused(judge, api, save):
    function, *inputs = ILL_CONDITIONED[api]

    def run(dtype):
        rounded = [each.astype(dtype) for each in inputs]
        output = np.asarray(function(*(each.astype(np.float64) for each in rounded)))
        return [Op(f"Torch.{api}.0.forward", rounded, [output.astype(dtype) if output.dtype.kind == "f" else output])]

    report = judge(run(np.float16), run(np.float32), save)
    assert report["findings"] == []


@pytest.mark.parametrize("save", [save_npy, None])
def test_masks_of_either_type_agree(judge, save):
    runs = (
        [Op("Tensor.masked_fill.0.forward", [X.astype(each)], [_masked(X, each).astype(each)])]
        for each in (np.float16, np.float32)
    )
    assert judge(*runs, save)["verdict"] == "pass"


def test_ten_bit_products_are_suspected_and_not_accused(judge):
    report = judge(mlp(spoil={FAULTY: lambda output: output + drawn(32, 64) * 2e-4}), mlp())
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    assert "TF32" in report["notes"][0]["seen"]


def test_a_run_that_stops_early_does_not_pass(judge):
    report = judge(mlp()[:-6], mlp())
    assert report["verdict"] == "inconclusive"
    assert "the last 6 operators" in report["obstacles"][0]["message"]


def test_two_different_networks_accuse_no_operator(judge):
    def network(api, size):
        x = drawn(8, seed=size) * size
        others = [Op(f"Torch.{api}.{i}.forward", [drawn(size, i + 2)], [drawn(size, i + 2)]) for i in range(5)]
        return [Op("Torch.neg.0.forward", [x], [-x]), *others]

    report = judge(network("sort", 3), network("conv2d", 70))
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    assert report["network"]["operators"][0]["result"] == "diverged"


def test_steps_and_ranks(tmp_path):
    for part in ("step0/rank0", "step0/rank1", "step2/rank0", "step10/rank0"):
        write_msprobe(tmp_path / "a", mlp(spoil={FAULTY: zero_tail} if part != "step0/rank0" else None), part=part)
        write_msprobe(tmp_path / "g", mlp(), part=part.replace("step2", "step3"))
    report = compare(tmp_path / "a", tmp_path / "g")
    assert report["findings"][0]["evidence"]["part"] == "step0/rank1"
    assert [each["kind"] for each in report["obstacles"]] == ["unpaired"] * 2


def test_a_foreign_file_is_named_and_the_fault_still_found(tmp_path):
    runs = (as_device_operators(ops) for ops in (mlp(), mlp(), mlp(spoil={FAULTY: zero_tail})))
    golden, clean, faulty = (write_operators(tmp_path / name, ops) for name, ops in zip("gcf", runs, strict=True))
    for folder, verdict in ((clean, "inconclusive"), (faulty, "bug")):
        (folder / "20260101120000/0/notes").write_bytes(b"\x7fELF" * 9)
        report = compare(folder, golden)
        assert report["verdict"] == verdict
        assert "notes" in report["obstacles"][0]["message"]


def test_standards_on_a_network(judge):
    report = judge(mlp(spoil={FAULTY: FAULTS["noise"]}), mlp(), standard="first-bad-operator")
    assert (report["verdict"], first(report, "first_unmet")) == ("bug", FAULTY)
    doubled = mlp(spoil={FAULTY: lambda output: output * 2})
    assert first(judge(doubled, mlp(), None, standard="first-bad-operator"), "first_unmet") == FAULTY
    assert judge(mlp(), mlp(), None, standard="network")["verdict"] == "inconclusive"

    drifted = judge(mlp(BF16), mlp(), standard="network")
    assert (drifted["verdict"], drifted["findings"]) == ("bug", [])

    last = {"Functional.add.3.forward": zero_tail}
    hidden = judge(mlp(spoil=last, rows=256), mlp(rows=256), standard="double-thousandth")
    assert hidden["verdict"] == "pass"
    assert "hides a pattern" in hidden["summary"]


def test_three_networks(tmp_path):
    golden, peer = write_msprobe(tmp_path / "cpu", mlp()), write_msprobe(tmp_path / "gpu", mlp(BF16))
    assert compare(peer, golden, standard="three-way-l2", peer=peer)["verdict"] == "pass"
    actual = write_msprobe(tmp_path / "npu", mlp(BF16, spoil={FAULTY: FAULTS["scale"]}))
    assert first(compare(actual, golden, standard="three-way-l2", peer=peer), "first_unmet") == FAULTY


def test_the_command(cli, tmp_path):
    write_msprobe(tmp_path / "npu", mlp(BF16, layers=12, spoil={FAULTY: zero_tail}))
    write_msprobe(tmp_path / "cpu", mlp(layers=12))
    done = cli("compare", "npu", "cpu", "--markdown", "report.md")
    assert (done.status, done.stderr) == (1, "")
    assert f"wrong        {FAULTY}" in done.stdout
    assert FAULTY in (tmp_path / "report.md").read_text()
