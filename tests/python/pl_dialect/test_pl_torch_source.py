"""`torch_codegen`. Its source is run without tileprobe, and held against PyTorch or against a launch."""

import ml_dtypes
import numpy as np
import pytest
import torch

from tileprobe import _core
from tileprobe.pl import language as pl
from tileprobe.pl.errors import ParserError
from tileprobe.pl.runtime import ir
from tileprobe.pl.runtime.debug import torch_codegen
from tileprobe.pl.runtime.options import RunConfig

ROWS = pl.dynamic("ROWS")


def loaded(source, name):
    assert "tileprobe" not in source.split('"""', 2)[2]
    names = {}
    exec(source, names)
    return names[name]


@pl.program
class Ragged:
    @pl.function(type=pl.FunctionType.InCore)
    def band(
        self, x: pl.Tensor[[ROWS, 8], pl.FP32], row: pl.INDEX, by: pl.FP32, out: pl.Out[pl.Tensor[[ROWS, 1], pl.FP32]]
    ):
        t = pl.load(x, [row, 0], [4, 8], valid_shape=[pl.min(4, pl.tensor.dim(x, 0) - row), 5])
        wave = pl.add(pl.sin(pl.mul(t, by)), pl.sub(t, 9.0))
        return pl.store(pl.row_max(wave, pl.create_tile([4, 8], dtype=pl.FP32)), [row, 0], out)

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[ROWS, 8], pl.FP32], by: pl.FP32, out: pl.Out[pl.Tensor[[ROWS, 1], pl.FP32]]):
        for row in pl.range(0, pl.tensor.dim(x, 0), 4):
            out = self.band(x, row, by, out)
        return out


@pytest.mark.parametrize("is_lowered", [False, True])
def test_one_source_serves_every_extent_and_number_and_keeps_a_ragged_tail(is_lowered):
    program = ir.PassManager.get_strategy().run_passes(Ragged) if is_lowered else Ragged
    source = torch_codegen(program, check_shapes=True)
    assert "def band(" in source
    main = loaded(source, "main")
    for rows, by in ((1, 0.5), (10, -2.0)):
        x, out = torch.randn(rows, 8), torch.zeros(rows, 1)
        assert main(x, by, out) is out
        torch.testing.assert_close(out, (torch.sin(x * by) + (x - 9))[:, :5].amax(1, keepdim=True))
    with pytest.raises(AssertionError, match=r"x must be torch.float32 \[None, 8\], and is torch.float32 \[4, 9\]"):
        main(torch.zeros(4, 9), 1.0, torch.zeros(4, 1))


@pl.jit
def blocks(a: pl.Tensor, b: pl.Tensor, out: pl.InOut[pl.Tensor]):
    for _ in pl.range(2):
        for column in pl.range(0, 32, 16):
            for part in pl.spmd(4):
                left, right = a[:, part * 16 : part * 16 + 16], b[part * 16 : part * 16 + 16, column : column + 16]
                out = pl.assemble(out, pl.matmul(left, right, out_dtype=pl.FP32), [0, column], atomic=pl.AtomicType.Add)
    return out


def test_every_block_and_nested_loop_runs_and_a_product_keeps_fp32():
    a, b, out = torch.randn(16, 64).half(), torch.randn(64, 32).half(), torch.zeros(16, 32)
    source = torch_codegen(blocks.lower(a, b, out))
    assert "left.float() @ right.float()" in source
    assert "def _" not in source
    loaded(source, "blocks")(a, b, out)
    torch.testing.assert_close(out, 2 * a.float() @ b.float(), rtol=1e-5, atol=1e-4)


def test_types_that_only_a_call_gives_are_asked_for():
    with pytest.raises(ParserError, match="the type of `a` is not known"):
        torch_codegen(blocks)
    with pytest.raises(TypeError, match="is given str"):
        torch_codegen("blocks")
    examples = torch.ones(16, 64), torch.ones(64, 32), torch.zeros(16, 32)
    assert loaded(torch_codegen(blocks, arguments=examples), "blocks")(*examples).unique().tolist() == [128]


@pl.jit
def lanes(q: pl.Tensor, k: pl.Tensor, out: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        scores = pl.matmul(q, k, b_trans=True, out_dtype=pl.FP32)
        for lane in pl.split_aiv(2, mode=pl.SplitMode.UP_DOWN):
            whole = pl.aic_gather(pl.add(pl.aiv_shard(scores), pl.cast(lane, pl.FP32)))
        out = pl.assemble(out, pl.matmul(whole, k, out_dtype=pl.FP32), [0, 0])
    return out


def test_both_lanes_run():
    q, k, out = torch.randn(16, 32), torch.randn(16, 32), torch.zeros(16, 32)
    loaded(torch_codegen(lanes.lower(q, k, out), check_shapes=True), "lanes")(q, k, out)
    torch.testing.assert_close(out, (q @ k.T + (torch.arange(16) >= 8)[:, None]) @ k, rtol=1e-4, atol=1e-4)


def source_of(text):
    return _core.pl.torch_source([_core.ir.Graph.from_text("tileprobe_ir 1\n" + text)], True)


TALK = """graph talk(%x: fp32[4], %out: fp32[4]) {
  task {
    together {
      strand {
        %back = pop channel=1, dtype=fp32, shape=[4]
      }
      strand {
        %got = pop channel=0, dtype=fp32, shape=[4]
        %twice = add %got, %got
        push %twice, channel=1
      }
      strand {
        push %x, channel=CHANNEL
      }
    }
    assemble %out, %back, offsets=[0]
  }
}"""


def test_cores_wait_for_each_other_and_a_deadlock_raises():
    x, out = torch.randn(4), torch.zeros(4)
    loaded(source_of(TALK.replace("CHANNEL", "0")), "talk")(x, out)
    assert torch.equal(out, 2 * x)
    with pytest.raises(RuntimeError, match="deadlock"):
        loaded(source_of(TALK.replace("CHANNEL", "2")), "talk")(x, out)


def test_names_and_files_stay_text():
    graph = r"""graph odd(%range: int64[1], %_view: int64[1]) {
      %"a b\n" = element %range, index=[0] : scalar @1
      %i = loop start=%"a b\n" / 2, stop=%"a b\n" % 2, step=1 {
        %lambda = scalar value=%i
      }
      set_element %_view, index=[0], value=%lambda
    }
    @1 = read "x\nraise SystemExit":3"""
    out = torch.zeros(1, dtype=torch.int64)
    loaded(source_of(graph), "odd")(torch.tensor([-7]), out)
    assert out.item() == -2  # The last of range(-3, -1).


TYPES = {
    "fp32": np.float32,
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2": ml_dtypes.float8_e5m2,
    "int64": np.int64,
    "int32": np.int32,
    "uint32": np.uint32,
    "int16": np.int16,
    "uint8": np.uint8,
    "int8": np.int8,
}


def as_torch(array):
    return torch.from_numpy(array.view(np.uint8)).view(getattr(torch, array.dtype.name))


@pytest.mark.parametrize("source", TYPES)
def test_every_cast_gives_the_bits_of_a_launch(source):
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        ties = (rng.integers(-2100, 2100, 400) / 2 ** rng.integers(0, 3, 400)).astype(TYPES[source])
        edges = np.array([0, np.inf, -np.inf, 65519, 65520, 2049, 464, 2**31, -(2**31), 2**63]).astype(TYPES[source])
    x = np.concatenate([ties, edges, rng.integers(0, 256, 1600, np.uint8).view(TYPES[source])])
    modes = [
        (rounding, overflow)
        for rounding in ("nearest_even", "nearest_away", "down", "up", "toward_zero", "odd")
        for overflow in ("standard", "saturate", "wrap")
    ]
    for target in TYPES.keys() - {source}:
        body = "".join(
            f"%c{n} = cast %x, dtype={target}, round={rounding}, overflow={overflow}\n"
            f"assemble %out, %c{n}, offsets=[{n * x.size}]\n"
            for n, (rounding, overflow) in enumerate(modes)
        )
        text = f"graph casts(%x: {source}[{x.size}], %out: {target}[{len(modes) * x.size}]) {{\n{body}}}"
        launched, written = (np.zeros((len(modes), x.size), TYPES[target]) for _ in range(2))
        _core.launch_graph(_core.ir.Graph.from_text("tileprobe_ir 1\n" + text), [x, launched.ravel()], "", 0)
        loaded(source_of(text), "casts")(as_torch(x), as_torch(written.ravel()))
        for mode, ours, theirs in zip(modes, launched, written, strict=True):
            wide = np.float64 if target.startswith(("f", "b")) else np.int64
            np.testing.assert_array_equal(theirs.astype(wide), ours.astype(wide), f"{target} {mode}")


@pl.jit
def quantise(x: pl.Tensor, out: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        out[:, :] = pl.cast(x, pl.INT8)
    return out


def test_a_chain_of_casts_shows_only_after_the_passes():
    x, out = torch.tensor([[2.4999, 2.5, -0.5, 7.2]]), torch.zeros(1, 4, dtype=torch.int8)
    assert loaded(torch_codegen(quantise, arguments=(x, out)), "quantise")(x, out).tolist() == [[2, 3, -1, 7]]
    assert loaded(torch_codegen(quantise.lower(x, out)), "quantise")(x, out).tolist() == [[3, 3, -1, 7]]
    quantise(x, out.zero_(), config=RunConfig())
    assert out.tolist() == [[3, 3, -1, 7]]
