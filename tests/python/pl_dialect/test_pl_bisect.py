"""`tileprobe bisect` on the dumps of the `pl` compiler."""

import json
import math
import random
from pathlib import Path

import numpy as np
import pytest
from pl_dump_samples import MIXED, NORM, elementwise, planted, program, write

from tileprobe import _core


def bisect(folder, *inputs):
    return json.loads(_core.driver.bisect_folder(folder, inputs).to_json("/nowhere"))


def results(report):
    return [stage["result"] for stage in report["stages"]]


def line_at(place):
    return Path(place["file"]).read_text().splitlines()[place["line"] - 1].strip()


def only_finding(folder, stages):
    report = bisect(write(folder, stages))
    (finding,) = report["findings"]
    assert (report["verdict"], finding["cause"]) == ("bug", "compiler-pass")
    return finding


def test_where_every_pass_agrees_the_next_step_is_device_data(tmp_path):
    report = bisect(write(tmp_path, NORM))
    assert results(report) == ["reference", "same", "unchanged", "same", "same", "same", "unchanged"]
    assert report["verdict"] == "pass" and "device data" in report["summary"]


def test_a_sum_in_another_order_is_not_blamed(tmp_path):
    write(tmp_path, MIXED)
    assert results(bisect(tmp_path)) == ["reference", "rounding", "same", "same"]


@pytest.mark.parametrize(
    ("stages", "name", "old", "new", "statement"),
    [
        (NORM, "ConvertTensorToTileOps", "pl.tile.add(total", "pl.tile.sub(total", "grown"),
        (NORM, "FlattenTileNdTo2D", "0.001", "0.002", "safe"),
        (NORM, "FlattenTileNdTo2D", "[block * 4, k]", "[block * 4, k - k * (block == 3)]", "rows"),
        (NORM, "InitMemRef", "mul(rows, rows)", "mul(rows, total)", "squares"),
        (NORM, "Simplify", "pl.range(0, 96", "pl.range(0, 64", "for k"),
        (NORM, "Simplify", '"core_num": 4', '"core_num": 3', "result"),
        (NORM, "Simplify", "(scaled, [block * 4, 0]", "(scaled, [12 - block * 4, 0]", "stored"),
        (MIXED, "ExpandMixedKernel", "matmul_acc(first, a1", "matmul(a1", "product"),
        (MIXED, "AllocateMemoryAddr", "(a, [row + lane * 16", "(a, [row", "band"),
        (MIXED, "AllocateMemoryAddr", "extract(right, 8, 0", "extract(right, 8 - row // 32, 0", "b1"),
    ],
)
def test_the_first_wrong_statement_is_named_with_its_diff(tmp_path, stages, name, old, new, statement):
    finding = only_finding(tmp_path, planted(stages, name, old, new))
    assert finding["location"]["pass"] == name and name in finding["location"]["file"]
    assert line_at(finding["location"]).startswith(statement)
    assert any(line.startswith("+") and new in line for line in finding["evidence"]["diff"].splitlines())


@pytest.mark.parametrize(
    ("stages", "name", "old", "new", "check", "statement", "reader"),
    [
        (NORM, "AllocateMemoryAddr", "(p, 0,", "(p, 1600,", "tile-overlap", "grown", "scaled"),
        (NORM, "AllocateMemoryAddr", "(s, 1536,", "(s, 1536 - 1536 * (block == 2),", "tile-overlap", "grown", "scaled"),
        (NORM, "MemoryReuse", "(r, 0, 512), pl.Mem.Vec] = pl.tile.cr", "(q, 0, 512), pl.Mem.Vec] = pl.tile.cr",
         "tile-overlap", "sums", "unit"),
        (NORM, "MemoryReuse", "(q, 0, 512), pl.Mem.Vec] = pl.tile.move", "(s, 0, 512), pl.Mem.Vec] = pl.tile.move",
         "tile-misplaced", "grown", "kept"),
        (NORM, "Simplify", "2048, 512), pl.Mem.Vec] = pl.tile.reshape(sums",
         "4096, 512), pl.Mem.Vec] = pl.tile.reshape(sums", "tile-misplaced", "safe", "sums"),
        (MIXED, "AllocateMemoryAddr", "(p, 6144,", "(p, 2048,", "tile-overlap", "sizes", "slots"),
        (MIXED, "ExpandMixedKernel", "        less:", "        pl.system.tfree_to_aic(taken)\n        less:",
         "freed-slot", "less", "pl.system.tfree"),
    ],
)  # fmt: skip
def test_addresses_are_honoured(tmp_path, stages, name, old, new, check, statement, reader):
    finding = only_finding(tmp_path, planted(stages, name, old, new))
    assert (finding["location"]["pass"], finding["evidence"]["check"]) == (name, check)
    assert ("two live tiles lie at one address" in finding["message"]) == (check == "tile-overlap")
    assert line_at(finding["location"]).startswith(statement)
    assert check == "tile-misplaced" or any(line_at(other).startswith(reader) for other in finding["related"])


def test_an_address_is_wrong_just_where_its_tile_meets_another(tmp_path):
    """`gain` has 128 bytes, and is live throughout."""
    taken, generator = {*range(512, 2048 + 16)}, random.Random(0)
    for address in [384, 416, 2048, 2080, *(generator.randrange(0, 2560, 32) for _ in range(8))]:
        stages = planted(NORM, "Simplify", "(p, 0,", f"(p, {address},")
        report = bisect(write(tmp_path / str(generator.random()), stages))
        assert report["verdict"] == ("pass" if taken.isdisjoint(range(address, address + 128)) else "bug"), address


def test_a_type_that_narrows_a_valid_shape_is_honoured(tmp_path):
    narrowed = "pl.TileView(valid_shape=[4, 30])] = pl.tile.col_expand_mul"
    stages = planted(NORM, "FlattenTileNdTo2D", "] = pl.tile.col_expand_mul", f", {narrowed}")
    assert "32 of 512 elements" in only_finding(tmp_path, stages)["seen"]


@pytest.mark.parametrize(("stride", "result"), [(64, "unchanged"), (32, "wrong"), (48, "not run")])
def test_a_window_is_read_by_the_strides_that_it_declares(tmp_path, stride, result):
    source = """
        @InCore
        def copy(part: pl.Tensor[[4, 32], pl.FP32VIEW], out: pl.Out[G[4, 32]]):
            pl.tile.store(pl.tile.load(part, [0, 0], [4, 32], [4, 32]), [0, 0], out)
        @Orchestration
        def main(self, x: G[8, 64], out: pl.Out[G[4, 32]]):
            self.copy(pl.tensor.slice(x, [4, 32], [2, 32]), out)
        """
    views = {"frontend": "", "OptimizeOrchTensors": f", pl.TensorView(stride=[{stride}, 1])"}
    stages = {name: program(source.replace("VIEW", view)) for name, view in views.items()}
    assert results(bisect(write(tmp_path, stages))) == ["reference", result]


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_temporary_that_is_rewritten_between_two_products_is_hashed_again(tmp_path, monkeypatch, threads):
    monkeypatch.setenv("TILEPROBE_THREADS", threads)
    source = program(
        """
        @Orchestration
        def twice(self, x: G[96, 32], a: G[32, 32], out: pl.Out[G[96, 32]]) -> G[96, 32]:
            held: G[96, 32] = pl.tensor.create([96, 32], dtype=pl.FP32)
            for i in pl.range(3):
                with pl.at(level=pl.Level.CORE_GROUP):
                    pl.tile.store(pl.tile.load(x, [i * 1, 0], [32, 32]), [32, 0], held)
                with pl.at(level=pl.Level.CORE_GROUP):
                    product: G[32, 32] = pl.tensor.matmul(pl.tensor.slice(held, [32, 32], [32, 0]), a)
                    out: G[96, 32] = pl.tensor.assemble(out, product, [i * 32, 0])
            return out
        """
    )
    for number, wrong in enumerate(["i * 1 + (i == 1)", "i * 1 + (i == 2)"]):
        stages = planted({"frontend": source, "Simplify": source}, "Simplify", "i * 1", wrong)
        assert " of 3072 elements" in only_finding(tmp_path / str(number), stages)["seen"]


def test_a_push_that_is_gone_is_a_deadlock(tmp_path):
    finding = only_finding(tmp_path, planted(MIXED, "AllocateMemoryAddr", "pl.tile.tpush_to_aiv(product, split=1)", ""))
    assert finding["evidence"]["check"] == "deadlock" and "tpop_from_aic" in line_at(finding["location"])


def test_blocks_that_come_to_race_are_blamed(tmp_path):
    store = "        return out__ssa_v0"
    early = "        pl.tile.store(scaled, [pl.min(block * 4 + 4, 12), 0], out__ssa_v0)\n"
    finding = only_finding(tmp_path, planted(NORM, "Simplify", store, early + store))
    assert finding["evidence"]["check"] == "core-race"


def sine(terms):
    """Its Taylor series, by Horner's rule."""
    steps = ["s = pl.tile.mul(t, t)", "y = pl.tile.muls(t, 0.0)"]
    for n in reversed(range(terms)):
        steps += [f"y = pl.tile.adds(pl.tile.mul(y, s), {(-1) ** n / math.factorial(2 * n + 1)!r})"]
    return elementwise(*steps, "y = pl.tile.muls(pl.tile.mul(y, t), 1000.0)")


@pytest.mark.parametrize(("terms", "result"), [(6, "rounding"), (4, "wrong")])  # Off by 1.3e-6 and 1.4e-3 at 2.
def test_sin_may_be_approximated_as_far_as_is_documented(tmp_path, terms, result):
    stages = {"frontend": elementwise("y = pl.tile.muls(pl.tile.sin(t), 1000.0)"), "LowerCompositeOps": sine(terms)}
    assert results(bisect(write(tmp_path, stages))) == ["reference", result]


@pytest.mark.parametrize(
    ("dtype", "chain", "result"),
    [
        ("INT8", "pl.tile.cast(pl.tile.cast(u, pl.FP16), pl.INT8)", "same"),
        ("FP16", "pl.tile.cast(u, pl.FP16, mode='trunc')", "wrong"),
        ("FP16", "pl.tile.cast(pl.tile.cast(pl.tile.cast(u, pl.BF16), pl.FP32), pl.FP16)", "wrong"),
    ],
)
def test_a_cast_may_become_the_platforms_chain_and_nothing_else(tmp_path, dtype, chain, result):
    casts = {"frontend": f"pl.tile.cast(u, pl.{dtype})", "LegalizeTileCast": chain}
    stages = {
        name: elementwise("u = pl.tile.muls(t, 60.0)", f"y = {cast}", dtype=dtype) for name, cast in casts.items()
    }
    assert results(bisect(write(tmp_path, stages))) == ["reference", result]


def test_generated_inputs_keep_within_the_domain(tmp_path):
    stages = {
        "frontend": elementwise("y = pl.tile.log(pl.tile.col_expand(t, pl.tile.col_min(t)))"),
        "Simplify": elementwise("y = pl.tile.sqrt(pl.tile.col_expand(t, pl.tile.col_min(t)))"),
    }
    dumps = write(tmp_path, stages)
    assert bisect(dumps)["verdict"] == "bug"
    np.save(tmp_path / "x.npy", np.full((8, 32), -1, np.float32))
    report = bisect(dumps, f"x={tmp_path / 'x.npy'}")
    assert report["verdict"] == "inconclusive" and "none of its results is finite" in report["summary"]


def test_extents_scalars_and_results_come_from_the_inputs(tmp_path):
    source = """
        @Orchestration
        def rows(self, x: G[M, 8], n: pl.Scalar[pl.INDEX]) -> G[1, 8]:
            made: G[1, 8] = pl.tensor.create([1, 8], dtype=pl.FP32)
            with pl.at(level=pl.Level.CORE_GROUP):
                pl.tile.store(pl.tile.load(x, [ROW, 0], [1, 8], [1, 8]), [0, 0], made)
            return made
        """
    rows = {"frontend": "pl.tensor.dim(x, 0) - n", "Simplify": "3"}
    stages = {name: 'M = pl.dynamic("M")\n' + program(source.replace("ROW", row)) for name, row in rows.items()}
    dumps = write(tmp_path, stages)
    (tmp_path / "inputs").mkdir()
    np.save(tmp_path / "inputs/x.npy", np.arange(40, dtype=np.float32).reshape(5, 8))
    np.save(tmp_path / "inputs/n.npy", 2)
    assert bisect(dumps)["verdict"] == "pass"
    assert "it is 24, and was 32" in bisect(tmp_path, "n=1")["findings"][0]["seen"]


def _cut(keep):
    return lambda path: path.write_text(path.read_text()[: keep(path.read_text())])


def _edited(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize(
    ("damage", "words", "line"),
    [
        (Path.unlink, "02_after_*.py: it is missing", None),
        (_cut(lambda text: 0), "truncated", 1),
        (_cut(lambda text: text.index("[4, 32], [4")), "truncated", 11),
        (_cut(lambda text: text.index("        spare")), "truncated", 14),
        (_cut(lambda text: text.index("        return result")), "truncated", 30),
        (_edited(b"tile.adds", b"tile.frobnicate"), "pl.tile.frobnicate", 18),
        (_edited(b"tile.adds", b"tile.\xff"), "UTF-8", 18),
        (_edited(b"0.001", b"__import__('os').getpid()"), "__import__", 18),
    ],
)
def test_a_dump_that_cannot_be_run_is_named_and_never_agrees(tmp_path, damage, words, line):
    dumps = write(tmp_path, NORM)
    damage(dumps / "02_after_FlattenTileNdTo2D.py")
    report = bisect(dumps)
    (obstacle,) = report["obstacles"]
    assert (report["verdict"], results(report)[1:4]) == ("inconclusive", ["same", "not run", "same"])
    assert words in obstacle["message"] and (
        line is None or f"02_after_FlattenTileNdTo2D.py:{line}:" in report["summary"]
    )


def test_a_pass_beside_one_that_cannot_be_run_shares_the_blame(tmp_path):
    dumps = write(tmp_path, planted(NORM, "FlattenTileNdTo2D", "0.001", "1.0"))
    (dumps / "02_after_FlattenTileNdTo2D.py").unlink()
    assert "InitMemRef, or another since 01_after" in bisect(dumps)["summary"]


def test_a_pipeline_that_ends_early_is_not_verified(tmp_path):
    report = bisect(write(tmp_path, dict.fromkeys(["frontend", "InlineFunctions"], NORM["frontend"])))
    assert (report["verdict"], results(report)) == ("inconclusive", ["reference", "unchanged", "not run"])


def test_the_command_shows_the_diff_and_refuses_an_input_of_another_shape(cli, tmp_path):
    write(tmp_path / "build", planted(NORM, "Simplify", "0.001", "1.0"))
    done = cli("bisect", "build")
    assert done.status == 1 and "+++ 06_after_Simplify.py" in done.stdout
    np.save(tmp_path / "gain.npy", np.ones((32, 1), np.float32))
    done = cli("bisect", "build", "--inputs", "gain=gain.npy")
    assert done.status == 2 and "fp32[32, 1]" in done.stderr and "00_frontend.py:6" in done.stderr


@pytest.mark.parametrize("kernel", ["softmax", "matmul", "layernorm", "mlp", "normproj", "bad-1", "bad-2"])
def test_real_compilations(shared, kernel):
    folder = shared / "data/pl-passes" / kernel
    expected = json.loads((folder / "expect.json").read_text()) if "bad" in kernel else {"verdict": "pass"}
    report = bisect(folder)
    assert (report["verdict"], len(report["stages"])) == (expected["verdict"], 50)
    assert [finding["location"]["pass"] for finding in report["findings"]] == [expected.get("pass")][: "bad" in kernel]
