"""The passes from the captured graph to a graph of tiles. The interpreter on the uncut graph is the oracle."""

import random
import re

import pytest
import torch

from tileprobe import _core

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "int32": torch.int32, "int8": torch.int8}


def parse(parameters, body):
    return _core.ir.Graph.from_text(f"tileprobe_ir 1\ngraph g({parameters}) {{\n{body}\n}}\n")


def stages_of(graph):
    """Up to the last one that these tests are about."""
    stages = _core.passes.stages(graph)
    return dict(stages[: [name for name, _ in stages].index("InferDynShape") + 1])


def after(name, parameters, body):
    return stages_of(parse(parameters, body))[name].text()


def count(operation, text):
    return len(re.findall(rf"^ *(?:%\S+(?:, %\S+)* = )?{operation}\b", text, re.MULTILINE))


def results(graph, tensors):
    copies = [tensor.clone() for tensor in tensors]
    _core.launch_graph(graph, copies, __file__, 0)
    return [copy.numpy().tobytes() for copy in copies]


def assert_bits_stay(graph, *cases):
    stages = stages_of(graph)
    for tensors in cases:
        expected = results(stages["AutoCast"], tensors)
        for name in ("InferMemoryConflict", "ExpandFunction", "InferDynShape"):
            assert results(stages[name], tensors) == expected, f"after {name}, with {tensors[0]}:\n{graph.text()}"
    return stages["InferDynShape"].text()


def noise(shape, dtype="fp32", seed=0):
    values = torch.randn(shape, generator=torch.Generator().manual_seed(seed))
    return (values if dtype.startswith("fp") else values * 30).to(DTYPES[dtype])


def integers(values):
    return torch.tensor(values, dtype=torch.int32)


ROW = "%x: fp32[8], %out: fp32[8]"


def test_constants_are_folded():
    body = """%n = size %x, axis=0
        %i = loop start=0, stop=1, step=1 {
          if condition=%n + %i == 8 {
            %two = full dtype=fp32, shape=[], value=2.0
            %root = sqrt %two
            %y = mul %x, %root
            move %out, %y
          } else {
            move %out, %x
          }
        }"""
    text = after("FoldConstants", ROW, body)
    assert [count(operation, text) for operation in ("size", "loop", "if", "sqrt", "move")] == [0, 0, 0, 0, 1]
    assert f"value={torch.tensor(2.0).sqrt().item()}" in text
    assert_bits_stay(parse(ROW, body), [noise(8), noise(8)])


def test_a_chain_of_reshapes_goes_unless_it_exposes_padding():
    chain = "%a = reshape {}, shape=[2, 4]\n%b = reshape %a, shape=[8]\nmove %out, %b"
    assert count("reshape", after("RemoveDeadOp", ROW, chain.format("%x"))) == 0
    padded = "%v = view %x, shape=[8], offsets=[0], valid=[5]\n" + chain.format("%v")
    assert count("reshape", after("RemoveDeadOp", ROW, padded)) > 0
    assert_bits_stay(parse(ROW, padded), [noise(8), noise(8)])


def test_copies_and_repeated_and_dead_nodes_go():
    body = """%c = clone %x
        %v = view %c, shape=[8], offsets=[0]
        %a = exp %v
        %b = exp %x
        %dead = sin %a
        %t = declare dtype=fp32, shape=[8]
        assemble %t, %dead, offsets=[0]
        %s = add %a, %b
        move %out, %s"""
    stages = {name: graph.text() for name, graph in stages_of(parse(ROW, body)).items()}
    assert count("clone", stages["RemoveRedundantOp"]) + count("view", stages["RemoveRedundantOp"]) == 0
    assert [count("exp", stages[name]) for name in ("RemoveRedundantOp", "CommonOperationEliminate")] == [2, 1]
    assert [count("sin", stages[name]) for name in ("CommonOperationEliminate", "RemoveDeadOp")] == [1, 0]


@pytest.mark.parametrize(
    ("body", "copies"),
    [
        ("%e = exp %old\nmove %x, %e", 0),
        ("%e = exp %old\nmove %x, %e\nassemble %out, %old, offsets=[0]", 1),
        ("%i = loop start=0, stop=2, step=1 {\n%e = exp %old\nmove %x, %e\n}", 1),
        ("assemble %x, %old, offsets=[0]", 1),
    ],
)
def test_a_view_is_copied_only_if_its_source_changes_under_it(body, copies):
    body = "%old = view %x, shape=[4], offsets=[2]\n" + body
    assert count("clone", after("InferMemoryConflict", ROW, body)) == copies
    assert_bits_stay(parse(ROW, body), [noise(8), noise(8, seed=1)])


def test_a_softmax_needs_no_memory_between_its_tiles():
    body = """%m = reduce %x, axis=1, kind=max, keepdim=1, vec_tile=[4, 16]
        %d = sub %x, %m, vec_tile=[4, 16]
        %e = exp %d, vec_tile=[4, 16], magic=7
        %s = reduce %e, axis=1, kind=sum, keepdim=1, vec_tile=[4, 16]
        %y = div %e, %s, vec_tile=[4, 16]
        move %out, %y"""
    text = assert_bits_stay(parse("%x: fp32[10, 40], %out: fp32[10, 40]", body), [noise((10, 40))] * 2)
    assert [count(operation, text) for operation in ("declare", "view", "exp", "assemble")] == [0, 9, 9, 9]
    assert re.search(r"exp .*part_of=7, at=\[8, 32\] : fp32\[2, 8\]", text)
    assert all("valid=" in line for line in text.splitlines() if " view " in line)
    assert "vec_tile" not in text


def test_loops_that_cover_a_tensor_exactly_have_no_tails():
    body = """%i = loop start=0, stop={}, step=1 {{
          %v = view %x, shape=[8], offsets=[%i * 8]
          %s = reduce %v, axis=0, kind=sum, keepdim=1, vec_tile=[4]
          assemble %out, %s, offsets=[%i]
        }}"""
    graphs = [parse("%x: fp32[32], %out: fp32[8]", body.format(stop)) for stop in (4, 5)]
    assert [count("pad", assert_bits_stay(graph, [noise(32), noise(8)])) for graph in graphs] == [0, 1]


def test_a_sum_of_negative_zeros_keeps_its_sign():
    graph = parse(
        "%x: fp32[7], %out: fp32[1]", "%s = reduce %x, axis=0, kind=sum, vec_tile=[4], keepdim=1\nmove %out, %s"
    )
    tiles = stages_of(graph)["InferDynShape"]
    assert results(tiles, [torch.full([7], -0.0), torch.ones(1)])[1] == torch.tensor([-0.0]).numpy().tobytes()


def test_only_a_row_that_cannot_fit_streams():
    def sort(rows, width):
        parameters = f"%x: fp32[{rows}, {width}], %out: fp32[{rows}, {width}]"
        body = f"%s, %p = sort %x, axis=1, vec_tile=[{rows}, 64]\n%y = neg %s\nmove %out, %y"
        return assert_bits_stay(parse(parameters, body), [noise((rows, width))] * 2)

    shrunk, huge = sort(8, 4000), sort(1, 20000)
    assert (count("sort", shrunk), "streams" in shrunk, count("declare", shrunk)) == (8, False, 0)
    assert (count("sort", huge), "streams=1" in huge, count("declare", huge)) == (1, True, 1)


def test_too_many_tiles_are_refused_before_any_is_made():
    graph = _core.ir.Graph.from_text(
        "tileprobe_ir 1\ngraph g(%x: fp32[1000000, 1000000]) {\n%e = exp %x, vec_tile=[1, 8] @1\nmove %x, %e\n}\n"
        '@1 = exp "kernel.py":12\n'
    )
    with pytest.raises(
        ValueError, match=r"kernel.py:12: `exp` becomes 125000000000 tile ops.*250000: use larger tiles"
    ):
        _core.passes.stages(graph)


# Each gives %r from %a and %b, of fp32[M, N] with run-time valid shapes, and from %i, which holds indices below 3.
OPERATIONS = [
    "%r = sub %a, %b",
    "%c = view %b, shape=[{m}, 1], offsets=[0, 0]\n%r = mul %c, %a",
    "%c = lt %a, %b\n%z = full dtype=fp32, shape=[], value=0.5\n%r = where %c, %z, %a",
    "%r = cast %a, dtype=fp16",
    "%r = reduce %a, axis={axis}, kind=sum, keepdim={flag}",
    "%r = reduce %a, axis={axis}, kind=prod, keepdim={flag}",
    "%r = reduce %a, axis={axis}, kind=min, keepdim={flag}",
    "%r = reduce %i, axis={axis}, kind=sum, keepdim={flag}",
    "%r = reduce %i, axis={axis}, kind=max, keepdim={flag}",
    "%r = scan %a, axis={axis}, kind=sum",
    "%r = arg_reduce %a, axis={axis}, kind=max, keepdim={flag}",
    "%r, %p = sort %a, axis={axis}, descending={flag}",
    "%s, %r = sort %a, axis={axis}, count=3",
    "%r = gather %x, %i, axis={axis}",
    "%r = gather %a, %i, axis={axis}",
    "%r = index_select %a, %i, axis={axis}",
    "%j = view %i, shape=[2, 3], offsets=[0, 0]\n%r = scatter %a, %b, %j, axis={axis}, combine=add",
    "%j = reduce %i, axis=1, kind=max\n%r = clone %x\nindex_put %r, %a, %j, axis=0",
    "%r = decimate %a, axis={axis}, first=1, step=3",
    "%r = triangle %a, diagonal=%u - 3, upper={flag}",
    "%r = permute %a, axes=[1, 0]",
    "%r = concat %a, %b, %a, axis={axis}",
    "%r = pad %a, shape=[{m} + 9, {n} + 2], valid=[%u + 9, %v], value=1.5",
    "%c = view %a, shape=[1, {n}], offsets=[0, 0]\n%r = expand %c, shape=[{m}, {n}]",
    "%r = bitcast %a, dtype=int8",
    "%c = bitcast %a, dtype=int8\n%d = view %c, shape=[{m}, 8], offsets=[0, 0], valid=[%u, %v]\n"
    "%r = bitcast %d, dtype=int32",
    "%r = reshape %a, shape=[{n}, {m}], valid=[%v, %u]",
    "%r = reshape %a, shape=[{m} * {n}], valid=[%u * {n}]",
    "%c = neg %a\n%r = reshape %c, shape=[{m}, 1, {n}], valid=[%u, 1, %v]",
    "%s, %r = interleave %a, %b",
    "%r, %s = deinterleave %a, %b",
    "%s, %r = deinterleave %a",
    "%r = iota dtype=fp32, count={m} * {n}, start=0.1, step=0.3",
    "%r = uniform dtype=fp32, shape=[{m} * {n}], key=%u, stream=1, bits=23",
    "%r = uniform dtype=fp32, shape=[{m}, {n}], key=%u, stream=1, bits=23",
    "%c = reshape %a, shape=[1, {m}, {n}], valid=[1, %u, %v]\n"
    "%r = unfold %c, window=[3], strides=[2], dilations=[1], paddings=[1, 0], groups={groups}",
]


def with_output(parameters, body):
    """Stores %r with its padding filled, which shows its valid shape too."""
    dtype, shape = re.search(r"%r\b.* : .*?(\w+)(\[[\d, ]*\])$", parse(parameters, body).text(), re.MULTILINE).groups()
    if "%r, " in body:
        dtype = "fp32"
    body += f"\n%filled = pad %r, shape={shape}, value=77\nmove %out, %filled"
    output = torch.zeros([int(size) for size in re.findall(r"\d+", shape)], dtype=DTYPES[dtype])
    return parse(f"{parameters}, %out: {dtype}{shape}", body), output


@pytest.mark.parametrize("operation", OPERATIONS)
def test_tiles_give_the_bits_of_the_whole(operation, rounds=4):
    dice = random.Random(operation)
    for _ in range(rounds):
        m, n = dice.randint(3, 13), dice.randint(3, 30)
        tile = [dice.randint(2, 6), dice.randint(2, 9)]
        lines = operation.format(m=m, n=n, axis=dice.randrange(2), flag=dice.randrange(2), groups=dice.choice([1, m]))
        valid = dice.choice(["%u, %v", "%u, %v", f"%u, {n}", f"{m - 1}, {n - 2}"])
        body = f"""%u = element %sizes, index=[0]
            %v = element %sizes, index=[1]
            %a = view %x, shape=[{m}, {n}], offsets=[0, 0], valid=[{valid}]
            %b = view %y, shape=[{m}, {n}], offsets=[0, 0], valid=[{valid}]
            %i = view %k, shape=[{m}, {n}], offsets=[0, 0], valid=[{valid}]\n"""
        body += "\n".join(f"{line}, vec_tile={[*tile, 4, 4]}" for line in lines.splitlines())
        graph, out = with_output(f"%sizes: int32[2], %x: fp32[{m}, {n}], %y: fp32[{m}, {n}], %k: int32[{m}, {n}]", body)
        data = [noise((m, n)), noise((m, n), seed=1), noise((m, n), "int32", 2).abs() % 3, out]
        sizes = [(m, n), (dice.randint(1, m), dice.randint(1, n)), (dice.randint(-1, 1), dice.randint(0, n + 2))]
        assert_bits_stay(graph, *([integers(pair), *data] for pair in sizes))


@pytest.mark.parametrize("seed", range(24))
def test_chains_over_k_give_the_bits_of_the_whole_product(seed):
    dice = random.Random(seed)
    m, k, n = dice.randint(1, 40), dice.randint(1, 100), dice.randint(1, 40)
    kind, result = dice.choice(
        [("fp16", "fp32"), ("fp16", "fp16"), ("fp32", "fp32"), ("int8", "int32"), ("int8", "fp16")]
    )
    a_trans, b_trans = dice.randrange(2), dice.randrange(2)
    batches = dice.choice([([], []), ([], []), ([2], [2]), ([1], [2]), ([2], [1])])
    shapes = [batches[0] + [m, k][:: -1 if a_trans else 1], batches[1] + [k, n][:: -1 if b_trans else 1], [1, n]]
    valid = [["%m", "%k"][:: -1 if a_trans else 1], ["%k", "%n"][:: -1 if b_trans else 1]]
    body = "".join(f"%{name} = element %sizes, index=[{index}]\n" for index, name in enumerate("mkn"))
    for name, shape, batch, sizes in zip("ab", shapes, batches, valid, strict=False):
        extents = ", ".join(map(str, batch + sizes))
        body += f"%{name} = view %{name}s, shape={shape}, offsets={[0] * len(shape)}, valid=[{extents}]\n"
    tile = [16, dice.choice([16, 32]), 16, dice.choice([16, 32]), dice.choice([32, 64]), 16, dice.choice([16, 32])]
    body += f"%r = matmul %a, %b{dice.choice(['', ', %bias'])}, dtype={result}, a_trans={a_trans}, b_trans={b_trans}"
    body += f", cube_tile={tile}" + (dice.choice(["", ", split_k=32"]) if result == "fp32" else "")
    bias = "int32" if kind == "int8" else "fp32"
    parameters = f"%sizes: int32[3], %as: {kind}{shapes[0]}, %bs: {kind}{shapes[1]}, %bias: {bias}{shapes[2]}"
    graph, out = with_output(parameters, body)
    data = [noise(shapes[0], kind), noise(shapes[1], kind, 1), noise(shapes[2], bias, 2), out]
    sizes = [(m, k, n), [dice.randint(1, size) for size in (m, k, n)], (m, 0, n)]
    text = assert_bits_stay(graph, *([integers(each), *data] for each in sizes))
    assert count("matmul", text) == max(batches[0] + batches[1] + [1]) * -(-m // 16) * -(-k // 16) * -(-n // 16)


class Writes:
    """A random program of copies and writes, on tensors of fp32[6, 8] whose valid rows differ."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.lines = ["%u = element %sizes, index=[0]", "%s = scalar value=1"]
        self.tensors, self.scalars = ["%x", "%y"], ["%u", "%s", "0", "2"]
        self.statements(12, 0)
        for row, tensor in enumerate(self.tensors[-4:]):
            self.lines.append(f"assemble %out, {tensor}, offsets=[{6 * row}, 0]")

    def let(self, computation):
        name = f"%t{len(self.lines)}"
        self.lines.append(f"{name} = {computation}, vec_tile={self.dice.choice([[2, 8], [2, 8], [4, 3]])}")
        return name

    def statements(self, number, depth):
        choice = self.dice.choice
        for _ in range(number):
            a, b, scalar = choice(self.tensors), choice(self.tensors[-3:]), choice(self.scalars)
            kind = self.dice.randrange(11 if depth < 2 else 9)
            if kind < 4:
                view = f"view {a}, shape=[6, 8], offsets=[{scalar} % 3, 0]"
                self.tensors.append(self.let(choice([f"bind {a}", f"clone {a}", f"neg {b}", f"sin {b}", view, view])))
            elif kind < 6:
                self.lines.append(f"move {a}, {b}")
            elif kind < 8:
                piece = self.let(f"view {b}, shape=[2, 4], offsets=[0, {choice([0, 3])}]")
                offsets = f"{scalar} % 3, {choice([0, 2, 4])}"
                self.lines.append(f"assemble {a}, {piece}, offsets=[{offsets}], atomic={choice([0, 0, 1])}")
            elif kind == 8:
                self.lines.append(f"set_scalar %s, value=%s + {scalar}")
            else:
                index = f"%i{len(self.lines)}"
                # Every block runs, so that what outlives it is no garbage.
                self.lines.append(f"{index} = loop start=0, stop={choice(['1', '2', '%u + 1'])}, step=1 {{")
                self.scalars.append(index)
                self.statements(self.dice.randint(1, 4), depth + 1)
                self.lines.append("}")


@pytest.mark.parametrize("seed", range(60))
def test_copies_and_writes_keep_their_order(seed):
    graph = parse("%sizes: int32[1], %x: fp32[6, 8], %y: fp32[6, 8], %out: fp32[24, 8]", "\n".join(Writes(seed).lines))
    assert_bits_stay(graph, [integers([1 + seed % 2]), noise((6, 8)), noise((6, 8), seed=1), torch.zeros(24, 8)])


@pytest.mark.parametrize("rows", [0, 5, 600])
def test_a_dynamic_axis_becomes_a_loop(rows):
    body = "%c = clone %x\n%j = iota dtype=int32, count=2, start=2, step=-2\n"
    body += "%r = index_select %c, %j, axis=1\nmove %out, %r"
    graph = parse("%x: fp32[?, 3], %out: fp32[?, 2]", body)
    x = noise((rows, 3))
    assert count("loop", assert_bits_stay(graph, [x, torch.zeros(rows, 2)])) > 0
    assert results(stages_of(graph)["InferDynShape"], [x, torch.zeros(rows, 2)])[1] == x[:, [2, 0]].numpy().tobytes()


@pytest.mark.parametrize("target", ["fp32[6, 4]", "fp32[24]", "fp16[4, 12]", "int8[50]"])
def test_an_unlike_result_is_moved_as_its_bytes(target):
    out = torch.zeros([int(size) for size in re.findall(r"\d+", target)[1:]], dtype=DTYPES[target.split("[")[0]])
    graph = parse(f"%x: fp32[4, 6], %out: {target}", "%y = neg %x, vec_tile=[2, 4]\nmove %out, %y")
    tiles = stages_of(graph)["InferDynShape"]
    x = noise((4, 6))
    assert results(tiles, [x, out])[1] == (-x).numpy().tobytes()[: out.numpy().nbytes]


def test_a_dynamic_tensor_has_room_for_what_replaces_it():
    body = """%n = size %small, axis=0
        %t = declare dtype=fp32, shape=[%n]
        %i = loop start=0, stop=2, step=1 {
          move %t, %x
        }
        %v = view %t, shape=[8], offsets=[0]
        move %out, %v"""
    graph = parse("%small: fp32[?], %x: fp32[?], %out: fp32[8]", body)
    assert_bits_stay(graph, [noise(2), noise(7), torch.zeros(8)])


def test_a_small_write_does_not_make_a_large_copy_go_in_small_tiles():
    body = """%t = clone %x
        %v = view %x, shape=[1, 8], offsets=[0, 0]
        assemble %t, %v, offsets=[3, 0]
        move %out, %t"""
    text = assert_bits_stay(parse("%x: fp32[64, 64], %out: fp32[64, 64]", body), [noise((64, 64)), torch.zeros(64, 64)])
    assert count("assemble", text) == 3
