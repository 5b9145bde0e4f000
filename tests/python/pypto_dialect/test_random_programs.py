"""Random nests of loops and branches give what the same source gives when PyTorch runs it eagerly."""

import random
import runpy
import types

import pytest
import torch

import tileprobe.pypto as pypto

PROLOGUE = """
def kernel(x: Row, out: Row):
    pypto.set_vec_tile_shapes(1, 8)
    a, b, c, state = x[0:1] + 1.0, x[1:2] + 0.0, x[2:3] + 0.0, x[3:4] + 0.0
    n = x.shape[0]
"""
EPILOGUE = "    out[0:1], out[1:2], out[2:3], out[3:4] = a, b, c, state\n"
EAGER = types.SimpleNamespace(loop=range, set_vec_tile_shapes=lambda *sizes: None)


def statements(choose, indices, depth, budget):
    """`a`, `b` and `c` are rebound, and `state` is written in place."""
    lines = []
    for _ in range(choose.randint(1, 3)):
        one, other, third = (choose.choice("abc") for _ in range(3))
        index = choose.choice(indices)
        test = f"{index} {choose.choice(['<', '==', '>', '% 2 =='])} {choose.randint(0, 2)}"
        kind = choose.randrange(9 if depth < 3 and budget else 6)
        if kind < 6:
            lines.append(
                [
                    f"{one} = {other} - {third} + {choose.randint(1, 5)}.0",
                    # Python 3.11.2 itself gets `a, a = b, c` wrong.
                    f"{one}, {other} = {other}, {third}" if one != other else f"{one} = {third}",
                    f"{one} = state - {other}",
                    f"state[:] = state + {one}",
                    f"{one} = {other} if {test} else {third} + 1.0",
                    f"{one} = {other} * (2.0 if {test} else -1.0)" if budget and budget.pop() else "pass",
                ][kind]
            )
            continue
        budget.pop()
        if kind == 6:
            head, inner = f"for i{depth} in pypto.loop({choose.choice(['3', '0', f'{index} % 3'])}):", [f"i{depth}"]
        else:
            head, inner = f"if {test}{choose.choice(['', f' and {indices[-1]} != 1', ' or n < 2'])}:", []
        lines += [head, *("    " + line for line in statements(choose, indices + inner, depth + 1, budget))]
        if kind == 8:
            lines += ["else:", *("    " + line for line in statements(choose, indices, depth + 1, budget))]
    return lines


@pytest.mark.parametrize("seed", range(60))
def test_a_random_program(seed, tmp_path):
    choose = random.Random(seed)
    body = ["for i in pypto.loop(3):", *("    " + line for line in statements(choose, ["n", "i"], 0, [True] * 5))]
    body += statements(choose, ["n"], 0, [True] * 3)
    file = tmp_path / "program.py"
    file.write_text(PROLOGUE + "".join(f"    {line}\n" for line in body) + EPILOGUE)

    def kernel_with(module):
        return runpy.run_path(str(file), {"pypto": module, "Row": pypto.Tensor([pypto.DYNAMIC, 8])})["kernel"]

    x = torch.randint(-3, 4, (4, 8), generator=torch.Generator().manual_seed(seed)).float()
    got, expected = torch.zeros(4, 8), torch.zeros(4, 8)
    pypto.jit(kernel_with(pypto))(x, got)
    kernel_with(EAGER)(x, expected)
    assert torch.equal(got, expected), file.read_text()
