"""Seeded random PyPTO programs: shapes, tails, tile shapes, loops, branches, carried state and writes in place.

No program lets padding or unwritten memory reach an output, so every route must give the same bits.
"""

import dataclasses
import random
import runpy
from typing import NamedTuple

import torch

import tileprobe.pypto as pypto

DTYPES = {"FP32": torch.float32, "FP16": torch.float16, "BF16": torch.bfloat16, "INT32": torch.int32}


class Axis(NamedTuple):
    size: int
    tail: str = ""  # Names what is valid of it at run time, if that may be less than all.


ONE = Axis(1)


@dataclasses.dataclass(frozen=True)
class Value:
    name: str
    axes: tuple[Axis, ...]
    dtype: str

    @property
    def shape(self):
        return [axis.size for axis in self.axes]

    @property
    def is_whole(self):
        return not any(axis.tail for axis in self.axes)


class Program:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.parameters = {}  # By name: shape, dtype, whether axis 0 is dynamic, and the bound of an index tensor.
        self.lines = []
        self.depth = 1
        self.pool = []
        self.written = []  # The outputs that a later stage may read.
        self.count = 0
        self.trips, self.trip = 1, "0"
        self.is_large = self.chance(0.1)  # Its tiles crowd the chip's memories.
        for _ in range(self.random.choice([1, 1, 2])):
            self.stage()

    @property
    def source(self):
        def annotation(shape, dtype, is_dynamic, _):
            sizes = ", ".join(["pypto.DYNAMIC" if is_dynamic else str(shape[0]), *map(str, shape[1:])])
            return f"pypto.Tensor([{sizes}], pypto.DT_{dtype})"

        head = "".join(f"    {name}: {annotation(*facts)},\n" for name, facts in self.parameters.items())
        return f"def kernel(\n{head}):\n" + "".join(self.lines)

    def kernel(self, folder):
        """The plain function, from a file in that folder."""
        file = folder / f"program_{self.seed}.py"
        file.write_text(self.source)
        return runpy.run_path(str(file), {"pypto": pypto})["kernel"]

    def tensors(self):
        generator = torch.Generator().manual_seed(self.seed)
        return [
            torch.randint(0, bound, shape, generator=generator, dtype=DTYPES[dtype])
            if bound
            else torch.randn(shape, generator=generator).to(DTYPES[dtype])
            for shape, dtype, _, bound in self.parameters.values()
        ]

    def write(self, line):
        self.lines.append("    " * self.depth + line + "\n")

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def parameter(self, shape, dtype, is_dynamic=False, bound=0):
        name = self.fresh("p")
        self.parameters[name] = (list(shape), dtype, is_dynamic, bound)
        return name

    def size(self):
        size = self.random.choice([self.random.randint(2, 70), 16, 32, 48, 64])
        return size + 100 if self.is_large else size

    def chance(self, share):
        return self.random.random() < share

    def retile(self):
        last_two = ([64, 96], [96, 128]) if self.is_large else ([3, 8, 16, 16, 64], [16, 16, 32, 48])
        self.tile = [self.random.choice(choices) for choices in ([1, 3, 8], *last_two)]

    def compute(self, line, rank):
        self.write(f"pypto.set_vec_tile_shapes{tuple(self.tile[-rank:])}")
        self.write(line)

    def let(self, expression, axes, dtype):
        value = Value(self.fresh("v"), tuple(axes), dtype)
        self.compute(f"{value.name} = {expression}", len(value.axes))
        self.pool.append(value)
        return value

    def stage(self):
        """One pass over the rows of an input. A second stage may read what the first has written."""
        self.retile()
        if self.written and self.chance(0.7):
            source = self.random.choice(self.written)
        else:
            dtype = self.random.choice(["FP32", "FP32", "FP16", "BF16"])
            source = self.parameter([self.random.randint(1, 100), self.size()], dtype, self.chance(0.5))
        (rows, columns), dtype, is_dynamic, _ = self.parameters[source]
        self.pool, self.written = [], []
        block = 96 if self.is_large else self.random.choice([8, 16, 24, 40])
        if is_dynamic or (rows > block and self.chance(0.7)):
            self.trips, self.trip = -(-rows // block), self.fresh("i")
            self.write(f"for {self.trip} in pypto.loop(({source}.shape[0] + {block - 1}) // {block}):")
            self.depth += 1
            axes = Axis(block, "rows"), Axis(columns)
            self.let(f"pypto.view({source}, [{block}, {columns}], [{self.trip} * {block}, 0])", axes, dtype)
        else:
            self.trips, self.trip = 1, "0"
            self.pool.append(Value(source, (Axis(rows), Axis(columns)), dtype))
        self.statements(self.random.randint(2, 7), may_nest=True)
        for value in dict.fromkeys([self.pool[-1], self.random.choice(self.pool)]):
            self.export(value)
        self.depth = 1

    def export(self, value):
        if value.name in self.parameters:
            value = self.scaled(value)
        shape = [self.trips * value.shape[0], *value.shape[1:]]
        target = self.parameter(shape, value.dtype)
        offsets = ", ".join([f"{self.trip} * {value.shape[0]}", *["0"] * (len(shape) - 1)])
        if self.trips == 1 and value.is_whole and self.chance(0.5):
            self.compute(f"{target}[:] = {value.name}", len(shape))
        else:
            self.compute(f"pypto.assemble({value.name}, [{offsets}], {target})", len(shape))
        if len(shape) == 2 and shape[1] > 1 and shape[0] <= 128:
            self.written.append(target)

    def statements(self, count, may_nest):
        steps = [self.unary, self.scaled, self.binary, self.binary, self.reduced, self.reduced, self.converted]
        steps += [self.product, self.product, self.part, self.transposed, self.reshaped, self.joined, self.selected]
        steps += [self.scanned, self.gathered, self.sorted, self.filled, self.patched, self.trimmed, self.masked]
        steps += [self.paged, self.scattered, self.overwritten, self.counted, self.fanned]
        steps += [self.carried, self.carried, self.branched] if may_nest else []
        goal = len(self.pool) + count
        while len(self.pool) < goal:
            if self.chance(0.2):
                self.retile()
            self.random.choice(steps)(self.random.choice(self.pool[-3:]))

    # Each step computes from a value, or does nothing if it cannot take that one.

    def unary(self, x):
        form = self.random.choice(["pypto.abs({})", "pypto.exp(pypto.neg(pypto.abs({})))", "pypto.sqrt(pypto.abs({}))"])
        return self.let(form.format(x.name), x.axes, x.dtype)

    def scaled(self, x):
        return self.let(f"{x.name} {self.random.choice('+-*')} {self.random.choice([0.3, 1.5])}", x.axes, x.dtype)

    def partner(self, x):
        """A value that broadcasts to this one."""
        fitting = [
            other
            for other in self.pool
            if other.dtype == x.dtype
            and len(other.axes) == len(x.axes)
            and all(theirs in (own, ONE) for theirs, own in zip(other.axes, x.axes, strict=True))
        ]
        if self.chance(0.6):
            return self.random.choice(fitting).name
        return self.parameter([1 if self.chance(0.3) else size for size in x.shape], x.dtype)

    def binary(self, x):
        form = self.random.choice(["{} + {}", "{} - {}", "{} * {}", "pypto.maximum({}, {})"])
        return self.let(form.format(x.name, self.partner(x)), x.axes, x.dtype)

    def selected(self, x):
        other = self.parameter(x.shape, x.dtype)
        wide = self.wide(x)
        self.let(f"pypto.where(pypto.gt({wide.name}, 0.1), {x.name}, {other})", x.axes, x.dtype)

    def wide(self, x):
        return x if x.dtype == "FP32" else self.let(f"pypto.cast({x.name}, pypto.DT_FP32)", x.axes, "FP32")

    def converted(self, x):
        if x.dtype != "FP32":
            return self.wide(x)
        dtype = self.random.choice(["FP16", "BF16"])
        return self.let(f"pypto.cast({x.name}, pypto.DT_{dtype})", x.axes, dtype)

    def reduced(self, x):
        x, axis = self.wide(x), self.random.randrange(len(x.axes))
        kind = self.random.choice(["sum", "sum", "amax", "amin"])
        axes = [ONE if index == axis else each for index, each in enumerate(x.axes)]
        folded = self.let(f"pypto.{kind}({x.name}, {axis}, True)", axes, "FP32")
        if self.chance(0.6):
            self.let(f"{x.name} - {folded.name}", x.axes, "FP32")

    def product(self, x):
        if len(x.axes) != 2 or x.shape[1] == 1:
            return
        (rows, depth), columns = x.axes, Axis(self.size())
        choices = [[64, 128], [128, 128], [128, 256]] if self.is_large else [[16, 16], [16, 32], [32, 32], [32, 64]]
        tiles = [self.random.choice(choices) for _ in "mkn"]
        dtype = self.random.choice([x.dtype, "FP32"])
        splits = dtype == "FP32" and self.chance(0.25)
        self.write(f"pypto.set_cube_tile_shapes({tiles[0]}, {tiles[1]}, {tiles[2]}, enable_split_k={splits})")
        if self.chance(0.2):
            self.let(f"pypto.matmul({x.name}, {x.name}, pypto.DT_{dtype}, a_trans=True)", (depth, depth), dtype)
            return
        transposes = self.chance(0.4)
        shape = [depth.size, columns.size][:: -1 if transposes else 1]
        if self.chance(0.2):
            other = f"pypto.experimental.gather_in_l1({self.pages(shape, x.dtype)}, {shape[1]}, True, {transposes})"
        else:
            other = self.parameter(shape, x.dtype)
        extra = f"b_trans={transposes}"
        if not splits and self.chance(0.2):
            extra += f", extend_params={{'bias_tensor': {self.parameter([1, columns.size], 'FP32')}}}"
        self.let(f"pypto.matmul({x.name}, {other}, pypto.DT_{dtype}, {extra})", (rows, columns), dtype)

    def part(self, x):
        """A box of the last axis, which may end in a tail."""
        last = x.axes[-1]
        if last.tail or last.size < 4:
            return
        start = self.random.randrange(last.size - 2)
        size = self.random.randint(2, last.size)
        axes = (*x.axes[:-1], Axis(size, self.fresh("tail") if start + size > last.size else ""))
        offsets = [0] * (len(axes) - 1) + [start]
        self.let(f"pypto.view({x.name}, {[axis.size for axis in axes]}, {offsets})", axes, x.dtype)

    def transposed(self, x):
        if len(x.axes) == 2:
            self.let(f"pypto.transpose({x.name}, 0, 1)", x.axes[::-1], x.dtype)

    def reshaped(self, x):
        if not x.is_whole:
            return
        if len(x.axes) == 3:
            shape = [x.shape[0] * x.shape[1], x.shape[2]]
        elif factors := [n for n in (2, 3, 4) if x.shape[1] % n == 0 and x.shape[1] > n]:
            factor = self.random.choice(factors)
            shape = [x.shape[0], factor, x.shape[1] // factor]
        else:
            shape = x.shape[::-1]
        self.let(f"pypto.reshape({x.name}, {shape})", map(Axis, shape), x.dtype)

    def joined(self, x):
        axis = self.random.randrange(len(x.axes))
        if x.axes[axis].tail or x.shape[axis] > 64:
            return
        axes = [Axis(2 * each.size) if index == axis else each for index, each in enumerate(x.axes)]
        self.let(f"pypto.concat([{x.name}, {self.scaled(x).name}], {axis})", axes, x.dtype)

    def scanned(self, x):
        self.let(f"pypto.cumsum({self.wide(x).name}, {self.random.randrange(len(x.axes))})", x.axes, "FP32")

    def gathered(self, x):
        if len(x.axes) != 2 or not x.is_whole:
            return
        count, axis = self.random.randint(2, 40), self.random.randrange(2)
        shape = [count if index == axis else size for index, size in enumerate(x.shape)]
        if self.chance(0.5):
            call = f"gather({x.name}, {axis}, {self.parameter(shape, 'INT32', bound=x.shape[axis])})"
        else:
            call = f"index_select({x.name}, {axis}, {self.parameter([count], 'INT32', bound=x.shape[axis])})"
        self.let(f"pypto.{call}", map(Axis, shape), x.dtype)

    def sorted(self, x):
        if not x.axes[-1].tail and x.shape[-1] >= 4:
            count = self.random.randint(2, min(x.shape[-1], 8))
            self.let(f"pypto.topk({self.wide(x).name}, {count}, -1)[0]", (*x.axes[:-1], Axis(count)), "FP32")

    def filled(self, x):
        if len(x.axes) == 2 and not x.is_whole:
            self.let(f"pypto.fillpad({self.wide(x).name}, value=0.0)", map(Axis, x.shape), "FP32")

    def patched(self, x):
        """A constant with the value written over a part of it, which changes no copy that was taken before."""
        shape = [size + self.random.randint(0, 9) for size in x.shape]
        offsets = [self.random.randint(0, whole - size) for whole, size in zip(shape, x.shape, strict=True)]
        canvas = self.let(f"pypto.full({shape}, 0.5, pypto.DT_{x.dtype})", map(Axis, shape), x.dtype)
        self.write(f"pypto.assemble({x.name}, {offsets}, {canvas.name})")

    def trimmed(self, x):
        """What is valid of one axis comes from a tensor, and may be nothing."""
        axis = self.random.randrange(len(x.axes))
        if not x.is_whole or x.shape[axis] == 1:
            return
        valid = list(map(str, x.shape))
        valid[axis] = f"{self.parameter([self.trips], 'INT32', bound=x.shape[axis] + 1)}[{self.trip}]"
        axes = [Axis(each.size, self.fresh("tail")) if index == axis else each for index, each in enumerate(x.axes)]
        call = f"view({x.name}, {x.shape}, {[0] * len(axes)}, valid_shape=[{', '.join(valid)}])"
        self.let(f"pypto.{call}", axes, x.dtype)

    def masked(self, x):
        kind = self.random.choice(["triu", "tril"])
        self.let(f"pypto.{kind}({x.name}, {self.trip} * 5 - {self.random.randint(0, 20)})", x.axes, x.dtype)

    def pages(self, shape, dtype, written=None):
        """The first arguments of a gather of that shape from a paged cache, into which a value may go first."""
        blocks, block_size = self.random.randint(1, 6), self.random.choice([4, 16])
        cache = self.parameter([blocks * block_size, shape[1]], dtype)
        tokens = self.parameter([1, shape[0]], "INT32", bound=blocks * block_size)
        if written:
            self.compute(f"pypto.scatter_update({cache}, -2, {tokens}, {written.name})", 2)
        return f"{cache}, {tokens}, {self.parameter([1, blocks], 'INT32', bound=blocks)}, {block_size}"

    def paged(self, x):
        if len(x.axes) == 2:
            pages = self.pages(x.shape, x.dtype, x if self.chance(0.5) else None)
            self.let(f"{x.name} + pypto.experimental.gather_in_ub({pages}, -2)", x.axes, x.dtype)

    def scattered(self, x):
        """Rows go into a parameter, which every later round of a loop finds changed."""
        if len(x.axes) != 2 or x.axes[1].tail:
            return
        rows = self.random.randint(x.shape[0], x.shape[0] + 20)
        target = self.parameter([rows, x.shape[1]], x.dtype)
        index = self.parameter([x.shape[0]], "INT32", bound=rows)
        calls = ["index_add_({}, 0, {}, {})", "index_put_({}, [{}], {})", "index_put_({}, [{}], {}, True)"]
        self.compute("pypto." + self.random.choice(calls).format(target, index, x.name), 2)
        self.let(f"{target} * 0.5", (Axis(rows), x.axes[1]), x.dtype)

    def overwritten(self, x):
        """Reads a box of a parameter, writes one that may overlap it, and uses what was read only then."""
        target = self.parameter([size + 4 for size in x.shape], x.dtype)
        read, written = ([self.random.randint(0, 4) for _ in x.shape] for _ in range(2))
        old = self.let(f"pypto.view({target}, {x.shape}, {read})", map(Axis, x.shape), x.dtype)
        self.write(f"pypto.assemble({x.name}, {written}, {target})")
        self.let(f"{x.name} - {old.name}", x.axes, x.dtype)

    def counted(self, x):
        """Integers, whose sum does not depend on the order."""
        counts = f"pypto.cast({self.wide(x).name} * 9.0, pypto.DT_INT32)"
        total = self.parameter(x.shape, "INT32", bound=9)
        self.compute(f"pypto.atomic_add({counts}, {[0] * len(x.axes)}, {total})", len(x.axes))

    def fanned(self, x):
        """Many values that are all needed twice, so that they are alive at once."""
        names = [self.scaled(self.unary(x)).name for _ in range(self.random.randint(3, 6))]
        self.let(f"pypto.abs({' + '.join(names)}) - {' - '.join(names)}", x.axes, x.dtype)

    def alike(self, x):
        """Computes a value of this one's axes and type from it, and keeps none of the steps."""
        outer = list(self.pool)
        self.pool = [*outer, x]
        self.statements(self.random.randint(0, 2), may_nest=False)
        latest = [each for each in self.pool if (each.axes, each.dtype) == (x.axes, x.dtype)][-1]
        name = self.binary(latest).name
        self.pool = outer
        return name

    def carried(self, x):
        state, index = self.scaled(x), self.fresh("j")
        self.write(f"for {index} in pypto.loop({self.random.choice(['2', '3', '0', f'{self.trip} % 3'])}):")
        self.depth += 1
        self.write(f"{state.name}{self.random.choice(['', '[:]'])} = {self.alike(state)}")
        if self.chance(0.4):
            self.write(f"if pypto.is_loop_end({index}):")
            self.write(f"    {state.name}[:] = {state.name} * 0.5")
        self.depth -= 1

    def branched(self, x):
        result = self.scaled(x)
        for head in (f"if {self.trip} % 2 == 0:", "else:")[: self.random.randint(1, 2)]:
            self.write(head)
            self.depth += 1
            self.write(f"{result.name}[:] = {self.alike(result)}")
            self.depth -= 1
