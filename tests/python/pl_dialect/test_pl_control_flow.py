"""Loops, branches and calls, held against what Python or torch computes."""

import itertools
import random

import pytest
import torch

from tileprobe.pl import language as pl
from tileprobe.pl.runtime.compiled import compile

CORE = pl.Level.CORE_GROUP


def random_block(rng, depth, in_loop, names):
    """Statements on the integers a, b and c, which mean the same in Python and in a kernel."""

    def term():
        return rng.choice([*names, str(rng.randrange(5))])

    def indented(*arguments):
        return [f"    {line}" for line in random_block(rng, depth + 1, *arguments)]

    lines = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["set", "set", "swap"] + ["if", "if", "for", "while", "unroll"] * (depth < 3))
        target, index = rng.choice("abc"), f"i{depth}"
        if kind == "set":
            lines.append(
                f"{target} = ({term()} {rng.choice('+*')} {term()} + 1) % 97"
                if rng.random() < 0.7
                else f"{target} = {term()}"
            )
        elif kind == "swap":
            lines.append("{0}, {1} = {1}, {0}".format(*rng.sample("abc", 2)))
        elif kind == "if":
            lines += [f"if {term()} % 3 < {term()} % 4:", *indented(in_loop, names)]
            lines += [
                f"    {word}"
                for word in [rng.choice(["", "", "return a, b, c", *["break", "continue"] * in_loop])]
                if word
            ]
            lines += ["else:", *indented(in_loop, names)] if rng.random() < 0.5 else []
        elif kind == "while":
            lines += [
                f"{index} = 0",
                f"while {index} < {term()} % 4:",
                f"    {index} += 1",
                *indented(True, [*names, index]),
            ]
        else:
            bounds = "unroll(2)" if kind == "unroll" else f"range({term()} % 4)"
            lines += [f"for {index} in pl.{bounds}:", *indented(True, [*names, index])]
    return lines


@pytest.mark.parametrize("seed", range(40))
def test_random_control_flow_gives_what_python_gives(seed):
    body = [*random_block(random.Random(seed), 0, False, list("abc")), "return a, b, c"]
    helper = "def helper(a, b, c):\n" + "".join(f"    {line}\n" for line in body)
    kernel = compile(
        pl.parse(
            f"@pl.inline\n{helper}@pl.function(type=pl.FunctionType.InCore)\n"
            "def main(x: pl.InOut[pl.Tensor[[3], pl.INT64]]):\n    x[0], x[1], x[2] = helper(x[0], x[1], x[2])\n"
        )
    )
    python = {}
    exec(helper.replace("pl.unroll", "range").replace("pl.range", "range"), python)
    for start in itertools.product((0, 7), (1, 2), (3, 5)):
        x = torch.tensor(start)
        kernel(x)
        assert tuple(x.tolist()) == python["helper"](*start), helper


def test_explicit_carries_and_yields_in_branches():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            first = pl.load(x, [0, 0], [2, 8])
            for i, (older, newer) in pl.range(1, 4, init_values=(first, first)):
                row = pl.load(x, [i * 2, 0], [2, 8])
                if i % 2 == 0:  # noqa: SIM108
                    step = pl.yield_(pl.mul(row, 2.0))
                else:
                    step = pl.yield_(row)
                before_last, last = pl.yield_(newer, older + step)
            for n, total in pl.while_(init_values=(0, last)):
                pl.cond(n < 3)
                count, result = pl.yield_(n + 1, total + before_last)
            pl.store(result, [count - 3, 0], out)

    x, out = torch.randn(8, 8), torch.zeros(2, 8)
    kernel(x, out)
    a, b, c, d = x.split(2)
    torch.testing.assert_close(out, (a + b + d) + 3 * (a + 2 * c))


def test_a_name_may_change_its_type_where_nothing_carries_it():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            t = x[0, 0]
            scale = t * 2.0
            for i in pl.range(4):
                t = x[i]
                out[i] = t * scale
                scale = scale + 1.0

    x, out = torch.randn(4, 8), torch.zeros(4, 8)
    kernel(x, out)
    torch.testing.assert_close(out, x * (2 * x[0, 0] + torch.arange(4.0)[:, None]))


@pl.jit.incore
def add_one(x: pl.Tensor, out: pl.Out[pl.Tensor]):
    out[:] = x + 1.0
    return out


def test_parameters_that_swap_roles_are_both_written():
    @pl.jit
    def kernel(a: pl.InOut[pl.Tensor], b: pl.InOut[pl.Tensor]):
        for _ in pl.range(3):
            b = add_one(a, b)
            a, b = b, a

    a, b = torch.zeros(2, 8), torch.zeros(2, 8)
    kernel(a, b)
    assert (a.unique().tolist(), b.unique().tolist()) == ([2], [3])


def test_a_task_writes_through_windows_and_reshapes():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        flat = pl.reshape(out, [12, 8])
        for i in pl.parallel(2):
            add_one(x[i], out[i])
        add_one(x[2, 1:3], flat[9:11])

    x, out = torch.randn(3, 4, 8), torch.zeros(3, 4, 8)
    kernel(x, out)
    expected = x + 1
    expected[2, ::3] = 0
    assert torch.equal(out, expected)


def test_blocks_know_their_number_and_a_predicate_skips_a_task():
    @pl.jit
    def kernel(wanted: pl.Tensor, out: pl.Out[pl.Tensor]):
        for row in pl.range(2):
            with pl.spmd(wanted[2], predicate=(wanted[row] > 0)):
                out[row, pl.tile.get_block_idx()] = 10 * pl.tile.get_block_num() + pl.tile.get_block_idx()

    out = torch.zeros(2, 4, dtype=torch.int32)
    kernel(torch.tensor([0, 1, 3], dtype=torch.int32), out)
    assert out.tolist() == [[0, 0, 0, 0], [30, 31, 32, 0]]


def test_blocks_see_each_others_writes_after_a_barrier():
    @pl.jit
    def kernel(x: pl.InOut[pl.Tensor]):
        for b in pl.spmd(4):
            for _ in pl.range(3):
                neighbour = pl.load(x, [(b + 1) % 4, 0], [1, 8])
                pl.system.syncall(core_type="aiv_only")
                pl.store(neighbour, [b, 0], x)
                pl.system.syncall(core_type="aiv_only")

    x = torch.randn(4, 8)
    expected = x.roll(-3, 0)
    kernel(x)
    assert torch.equal(x, expected)


def test_both_vector_lanes_work_on_their_halves():
    @pl.jit
    def kernel(a: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=CORE):
            product = pl.matmul(a, a)
            for lane in pl.split_aiv(2, mode=pl.SplitMode.LEFT_RIGHT):
                whole = pl.aic_gather(pl.aiv_shard(product) + (lane + 1.0))
            out[:] = pl.matmul(whole, a)

    a, out = torch.randn(16, 16), torch.zeros(16, 16)
    kernel(a, out)
    torch.testing.assert_close(out, (a @ a + torch.arange(16).div(8).floor() + 1) @ a, rtol=1e-4, atol=1e-4)


def test_a_cube_and_two_lanes_pass_tiles_both_ways():
    square = pl.Tensor[[16, 16], pl.FP32]

    @pl.program
    class Powers:
        @pl.function(type=pl.FunctionType.AIC)
        def cube(self, a: square):
            right = pl.move(pl.load(a, [0, 0], [16, 16], target_memory=pl.Mem.Mat), target_memory=pl.Mem.Right)
            for _ in pl.range(10):
                got: pl.Tile[[16, 16], pl.FP32, pl.Mem.Mat] = pl.tpop_from_aiv(split=1)
                left = pl.move(got, target_memory=pl.Mem.Left)
                pl.tfree_to_aiv(got)
                pl.tpush_to_aiv(pl.matmul(left, right), split=1)

        @pl.function(type=pl.FunctionType.AIV)
        def vector(self, a: square, out: pl.Out[square]):
            row = pl.tile.get_subblock_idx() * 8
            half = pl.load(a, [row, 0], [8, 16])
            for _ in pl.range(10):
                pl.tpush_to_aic(half, split=1)
                got: pl.Tile[[8, 16], pl.FP32, pl.Mem.Vec] = pl.tpop_from_aic(split=1)
                half = got + 1.0
                pl.tfree_to_aic(got)
            pl.store(half, [row, 0], out)

        @pl.function(type=pl.FunctionType.Group)
        def both(self, a: square, out: pl.Out[square]):
            self.cube(a)
            self.vector(a, out)

        @pl.function(type=pl.FunctionType.Orchestration)
        def main(self, a: square, out: pl.Out[square]):
            self.both(a, out)

    expected = a = torch.randn(16, 16) / 5
    for _ in range(10):
        expected = expected @ a + 1
    torch.testing.assert_close(compile(Powers)(a), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("rows", [5, 8, 11, 16])
def test_each_lane_pops_its_share_of_a_whole_tile_that_is_partly_valid(rows):
    square, halved = pl.Tensor[[16, 16], pl.FP32], {"split": pl.SplitMode.UP_DOWN}
    partly_valid = pl.Tile[[16, 16], pl.FP32, pl.Mem.Vec, pl.TileView(valid_shape=[rows, 16])]

    @pl.program
    class Counts:
        @pl.function(type=pl.FunctionType.AIC, attrs=halved)
        def cube(self, a: square):
            tile = pl.load(a, [0, 0], [16, 16], target_memory=pl.Mem.Mat)
            left, right = pl.move(tile, target_memory=pl.Mem.Left), pl.move(tile, target_memory=pl.Mem.Right)
            pl.tpush_to_aiv(pl.matmul(left, right), split=1)

        @pl.function(type=pl.FunctionType.AIV, attrs=halved)
        def vector(self, out: pl.InOut[square]):
            got: partly_valid = pl.tpop_from_aic(split=1)
            pl.store(got, [pl.tile.get_subblock_idx() * 8, 0], out)
            pl.tfree_to_aic(got)

        @pl.function(type=pl.FunctionType.Group, attrs=halved)
        def both(self, a: square, out: pl.InOut[square]):
            self.cube(a)
            self.vector(out)

        @pl.function(type=pl.FunctionType.Orchestration)
        def main(self, a: square, out: pl.InOut[square]):
            self.both(a, out)

    a, out = torch.randn(16, 16), torch.full((16, 16), 7.0)
    compile(Counts)(a, out)
    torch.testing.assert_close(out[:rows], (a @ a)[:rows])
    assert (out[rows:] == 7).all()


def test_the_order_of_atomic_adds_changes_from_launch_to_launch():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.InOut[pl.Tensor]):
        for b in pl.spmd(4):
            pl.store(pl.load(x, [b, 0], [1, 64]), [0, 0], out, atomic=pl.AtomicType.Add)

    x = torch.randn(4, 64, generator=torch.Generator().manual_seed(0))
    possible = {tuple(sum(order).tolist()) for order in itertools.permutations(x)}
    seen = set()
    for _ in range(12):
        kernel(x, out := torch.zeros(1, 64))
        seen.add(tuple(out[0].tolist()))
    assert len(seen) > 1
    assert seen <= possible
