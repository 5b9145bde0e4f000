"""Small compilations in the form of the `pl` compiler's dumps. Each is a dict from a pass to the text after it.

`T[4, 32 | Vec p+128]` abbreviates the type of a tile at an offset from the allocation `p`, and `G[8, 32]` a tensor's.
"""

import re
import textwrap


def program(*functions):
    text = textwrap.indent("\n".join(textwrap.dedent(each).strip("\n") for each in functions), "    ")
    text = re.sub(r"\bG\[([^]]*)\]", r"pl.Tensor[[\1], pl.FP32]", text)
    text = re.sub(r"\bT\[([^|]*) \| (\w+)\]", r"pl.Tile[[\1], pl.FP32, pl.Mem.\2]", text)
    placed = r"pl.Tile[[\1], pl.FP32, pl.MemRef(\3, \4, 512), pl.Mem.\2]"
    text = re.sub(r"\bT\[([^|]*) \| (\w+) (\w+)\+([^]]*)\]", placed, text)
    text = re.sub(r"@(\w+)\n", r"@pl.function(type=pl.FunctionType.\1)\n", text)
    return f"import pypto.language as pl\n\n@pl.program\nclass Sample:\n{text.rstrip()}\n"


def _tiled_norm(gain, total, rows, grown, scratch, sums, moves):
    """Each argument but the last is where a tile lies, or empty."""
    allocations = "".join(f"\n            {name}: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 512)" for name in "pqrstu")
    move = f"\n                kept: T[4, 32 | Vec{total}] = pl.tile.move(grown, target_memory=pl.Mem.Vec)"
    return program(
        f"""
        @AIV
        def norm_0(x__ssa_v0: G[16, 96], gain__ssa_v0: G[1, 32], out__ssa_v0: pl.Out[G[16, 32]]) -> G[16, 32]:\
{allocations if gain else ""}
            block: pl.Scalar[pl.INDEX] = pl.tile.get_block_idx()
            gain: T[1, 32 | Vec{gain}] = pl.tile.load(gain__ssa_v0, [0, 0], [1, 32], [1, 32])
            zero: T[4, 32 | Vec{total}] = pl.tile.full([4, 32], dtype=pl.FP32, value=0.0)
            for k, (total,) in pl.range(0, 96, 32, init_values=(zero,)):
                rows: T[4, 32 | Vec{rows}] = pl.tile.load(x__ssa_v0, [block * 4, k], [4, 32], [4, 32])
                squares: T[4, 32 | Vec{rows}] = pl.tile.mul(rows, rows)
                grown: T[4, 32 | Vec{grown}] = pl.tile.add(total, squares){move if moves else ""}
                whole: T[4, 32 | Vec{total}] = pl.yield_({"kept" if moves else "grown"})
            spare: T[4, 32 | Vec{scratch}] = pl.tile.create([4, 32], dtype=pl.FP32, target_memory=pl.Mem.Vec)
            sums: T[4, 1 | Vec{sums}] = pl.tile.row_sum(whole, spare)
            flat: T[1, 4 | Vec{sums}] = pl.tile.reshape(sums, [1, 4])
            safe: T[1, 4 | Vec{sums}] = pl.tile.adds(flat, 0.001)
            column: T[4, 1 | Vec{sums}] = pl.tile.reshape(safe, [4, 1])
            unit: T[4, 32 | Vec{total}] = pl.tile.row_expand_div(whole, column)
            scaled: T[4, 32 | Vec{total}] = pl.tile.col_expand_mul(unit, gain)
            stored: G[16, 32] = pl.tile.store(scaled, [block * 4, 0], out__ssa_v0)
            return out__ssa_v0
        @Spmd
        def blocks(x: G[16, 96], gain: G[1, 32], out: pl.Out[G[16, 32]]) -> G[16, 32]:
            done: G[16, 32] = self.norm_0(x, gain, out)
            return out
        @Orchestration
        def norm(self, x__ssa_v0: G[16, 96], gain__ssa_v0: G[1, 32], out__ssa_v0: pl.Out[G[16, 32]]) -> G[16, 32]:
            result: G[16, 32] = self.blocks(x__ssa_v0, gain__ssa_v0, out__ssa_v0, attrs={{"core_num": 4}})
            return result
        """
    )


_PLACED_NORM = _tiled_norm(" p+0", " q+512", " r+1024", " s+1536", " r+1024", " u+2048", moves=True)

NORM = {
    "frontend": program(
        """
        @Orchestration
        def norm(self, x: G[16, 96], gain: G[1, 32], out: pl.Out[G[16, 32]]) -> G[16, 32]:
            for block in pl.spmd(4):
                total: G[4, 32] = pl.tensor.full([4, 32], dtype=pl.FP32, value=0.0)
                for k in pl.range(0, 96, 32):
                    rows: G[4, 32] = pl.tensor.slice(x, [4, 32], [block * 4, k])
                    total: G[4, 32] = pl.tensor.add(total, pl.tensor.mul(rows, rows))
                unit: G[4, 32] = pl.tensor.row_expand_div(total, pl.tensor.adds(pl.tensor.row_sum(total), 0.001))
                out: G[16, 32] = pl.tensor.assemble(out, pl.tensor.col_expand_mul(unit, gain), [block * 4, 0])
            return out
        """
    ),
    "ConvertTensorToTileOps": _tiled_norm(*[""] * 6, moves=False),
    "FlattenTileNdTo2D": _tiled_norm(*[""] * 6, moves=False),
    "InitMemRef": _tiled_norm(" p+0", " q+0", " r+0", " s+0", " t+0", " u+0", moves=False),
    "MemoryReuse": _tiled_norm(" p+0", " q+0", " r+0", " s+0", " r+0", " u+0", moves=True),
    "AllocateMemoryAddr": _PLACED_NORM,
    "Simplify": _PLACED_NORM,
}

_MIXED_TYPES = "a: G[64, 32], w: G[32, 32], out: pl.Out[G[64, 32]]"
_MIXED_ENTRY = f"""
    @Orchestration
    def mixed(self, {_MIXED_TYPES}) -> G[64, 32]:
        for row in pl.parallel(0, 64, 32):
            done: G[64, 32] = self.mixed_0(a, w, out, row)
        return out
    """

MIXED = {
    "frontend": program(
        f"""
        @Orchestration
        def mixed(self, {_MIXED_TYPES}) -> G[64, 32]:
            for row in pl.parallel(0, 64, 32):
                with pl.at(level=pl.Level.CORE_GROUP, optimizations=[pl.split(pl.SplitMode.UP_DOWN)]):
                    band: G[32, 32] = pl.tensor.slice(a, [32, 32], [row, 0])
                    product: G[32, 32] = pl.tensor.matmul(pl.tensor.abs(band), w, out_dtype=pl.FP32)
                    out: G[64, 32] = pl.tensor.assemble(out, pl.tensor.sub(product, band), [row, 0])
            return out
        """
    ),
    "AutoTileMatmulL0": program(
        f"""
        @InCore
        def mixed_0({_MIXED_TYPES}, row: pl.Scalar[pl.INDEX]) -> G[64, 32]:
            band: T[32, 32 | Vec] = pl.tile.load(a, [row, 0], [32, 32], [32, 32])
            sizes: T[32, 32 | Vec] = pl.tile.abs(band)
            left: T[32, 32 | Mat] = pl.tile.move(sizes, target_memory=pl.Mem.Mat)
            right: T[32, 32 | Mat] = pl.tile.load(w, [0, 0], [32, 32], [32, 32], target_memory=pl.Mem.Mat)
            a0: T[32, 8 | Left] = pl.tile.extract(left, 0, 0, [32, 8], target_memory=pl.Mem.Left)
            b0: T[8, 32 | Right] = pl.tile.extract(right, 0, 0, [8, 32], target_memory=pl.Mem.Right)
            first: T[32, 32 | Acc] = pl.tile.matmul(a0, b0)
            a1: T[32, 24 | Left] = pl.tile.extract(left, 0, 8, [32, 24], target_memory=pl.Mem.Left)
            b1: T[24, 32 | Right] = pl.tile.extract(right, 8, 0, [24, 32], target_memory=pl.Mem.Right)
            product: T[32, 32 | Acc] = pl.tile.matmul_acc(first, a1, b1)
            taken: T[32, 32 | Vec] = pl.tile.move(product, target_memory=pl.Mem.Vec)
            less: T[32, 32 | Vec] = pl.tile.sub(taken, band)
            stored: G[64, 32] = pl.tile.store(less, [row, 0], out)
            return out
        """,
        _MIXED_ENTRY,
    ),
    "ExpandMixedKernel": program(
        f"""
        @AIC
        def mixed_0_aic({_MIXED_TYPES}, row: pl.Scalar[pl.INDEX]):
            left: T[32, 32 | Mat] = pl.tile.tpop_from_aiv(split=1)
            right: T[32, 32 | Mat] = pl.tile.load(w, [0, 0], [32, 32], [32, 32], target_memory=pl.Mem.Mat)
            a0: T[32, 8 | Left] = pl.tile.extract(left, 0, 0, [32, 8], target_memory=pl.Mem.Left)
            b0: T[8, 32 | Right] = pl.tile.extract(right, 0, 0, [8, 32], target_memory=pl.Mem.Right)
            first: T[32, 32 | Acc] = pl.tile.matmul(a0, b0)
            a1: T[32, 24 | Left] = pl.tile.extract(left, 0, 8, [32, 24], target_memory=pl.Mem.Left)
            pl.system.tfree_to_aiv(left)
            b1: T[24, 32 | Right] = pl.tile.extract(right, 8, 0, [24, 32], target_memory=pl.Mem.Right)
            product: T[32, 32 | Acc] = pl.tile.matmul_acc(first, a1, b1)
            pl.tile.tpush_to_aiv(product, split=1)
        @AIV
        def mixed_0_aiv({_MIXED_TYPES}, row: pl.Scalar[pl.INDEX]) -> G[64, 32]:
            pl.func_attr({{"split_aiv": True, "split": pl.SplitMode.UP_DOWN}})
            p: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 8192)
            lane: pl.Scalar[pl.INDEX] = pl.tile.get_subblock_idx()
            slots: pl.Scalar[pl.INT32] = pl.system.reserve_buffer(name='slots', size=4096, base=0)
            band: T[16, 32 | Vec p+4096] = pl.tile.load(a, [row + lane * 16, 0], [16, 32], [16, 32])
            sizes: T[16, 32 | Vec p+6144] = pl.tile.abs(band)
            pl.tile.tpush_to_aic(sizes, split=1)
            taken: T[16, 32 | Vec] = pl.tile.tpop_from_aic(split=1)
            less: T[16, 32 | Vec p+4096] = pl.tile.sub(taken, band)
            pl.system.tfree_to_aic(taken)
            stored: G[64, 32] = pl.tile.store(less, [row + lane * 16, 0], out)
            return out
        @Group
        def mixed_0({_MIXED_TYPES}, row: pl.Scalar[pl.INDEX]) -> G[64, 32]:
            self.mixed_0_aic(a, w, out, row)
            self.mixed_0_aiv(a, w, out, row)
            return out
        """,
        _MIXED_ENTRY,
    ),
}
MIXED["AllocateMemoryAddr"] = MIXED["ExpandMixedKernel"]


def elementwise(*statements, parameters="x: G[8, 32]", dtype="FP32"):
    """From the tile `t` to the tile `y`."""
    result = f"pl.Tensor[[8, 32], pl.{dtype}]"
    body = ["t = pl.tile.load(x, [0, 0], [8, 32], [8, 32])", *statements, "pl.tile.store(y, [0, 0], out)"]
    head = f"@Orchestration\ndef each(self, {parameters}, out: pl.Out[{result}]) -> {result}:\n"
    scope = "    with pl.at(level=pl.Level.CORE_GROUP):\n" + "".join(f"        {line}\n" for line in body)
    return program(head + scope + "    return out")


def write(folder, stages):
    dumps = folder / "passes_dump"
    dumps.mkdir(parents=True)
    for number, (name, text) in enumerate(stages.items()):
        (dumps / f"{number:02}_{'after_' * bool(number)}{name}.py").write_text(text)
    return dumps


def planted(stages, first, old, new):
    """With one edit in a pass, which the passes after it keep where they can."""
    assert stages[first].count(old) == 1, stages[first]
    start = list(stages).index(first)
    return {name: text.replace(old, new) if at >= start else text for at, (name, text) in enumerate(stages.items())}
