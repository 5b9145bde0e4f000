"""Slices, views, assembles and reshapes, against PyTorch."""

import random

import pytest
import torch
from kernels import evaluate

import tileprobe.pypto as pypto

Any = pypto.Tensor()
DTYPES = [torch.float32, torch.float16, torch.bfloat16, torch.int32, torch.int8]


def drawn(seed):
    """A random generator, a tensor, and a valid shape for it."""
    choose = random.Random(seed)
    shape = [choose.randint(2, 7) for _ in range(choose.randint(1, 4))]
    x = torch.randint(-50, 50, shape, generator=torch.Generator().manual_seed(seed)).to(choose.choice(DTYPES))
    return choose, x, [choose.randint(1, size) for size in shape]


def box(sizes, offsets=None):
    return tuple(slice(at, at + size) for at, size in zip(offsets or [0] * len(sizes), sizes, strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_a_view_is_clamped_to_what_is_valid(seed):
    choose, x, valid = drawn(seed)
    offsets = [choose.randrange(size) for size in valid]
    sizes = [choose.randint(1, 8) for _ in valid]
    assert torch.equal(evaluate(lambda t: t.view(sizes, offsets), x, valid=valid), x[box(valid)][box(sizes, offsets)])


@pytest.mark.parametrize("seed", range(20))
def test_assemble_and_atomic_add_write_the_valid_box(seed):
    choose, x, valid = drawn(seed)
    offsets = [choose.randint(0, 3) for _ in valid]

    @pypto.jit
    def kernel(x: Any, copied: Any, added: Any):
        part = pypto.view(x, x.shape, [0] * x.dim, valid_shape=valid)
        pypto.assemble([(part, offsets)], copied)
        pypto.atomic_add(part, offsets, added)

    copied, added, expected = (torch.ones([size + 3 for size in x.shape], dtype=x.dtype) for _ in range(3))
    kernel(x, copied, added)
    expected[box(valid, offsets)] = x[box(valid)]
    assert torch.equal(copied, expected)
    expected[box(valid, offsets)] += 1
    assert torch.equal(added, expected)


@pytest.mark.parametrize("seed", range(10))
def test_reshape_unsqueeze_and_clone(seed):
    choose, x, valid = drawn(seed)
    axis = choose.randint(-x.dim() - 1, x.dim())
    assert torch.equal(evaluate(lambda t: t.reshape([-1, x.shape[0]]), x), x.reshape(-1, x.shape[0]))
    raised, copy = evaluate(lambda t: (t.unsqueeze(axis), t.clone()), x, valid=valid)
    assert torch.equal(raised, x[box(valid)].unsqueeze(axis)) and torch.equal(copy, x[box(valid)])


def test_a_view_with_a_dtype_keeps_the_bytes():
    x = torch.randn(3, 4)
    assert torch.equal(evaluate(lambda t: pypto.view(t, dtype=pypto.DT_INT16), x), x.view(torch.int16))


@pytest.mark.parametrize(
    "key",
    [1, -1, slice(1, 3), (..., slice(-3, -1)), (2, ..., 1), (slice(None, 2), 3), (slice(None), slice(2, None), -2)],
    ids=str,
)
def test_subscripts_read_as_pytorchs_do(key):
    x = torch.randn(4, 5, 6)
    assert torch.equal(evaluate(lambda t: t[key], x), x[key])


def test_the_value_decides_the_extent_of_an_assignment():
    @pypto.jit
    def kernel(x: Any, out: Any):
        out[1:2, 2:3] = x
        out[3, 1:] = x[0]

    x, out, expected = torch.randn(2, 2), torch.zeros(4, 4), torch.zeros(4, 4)
    kernel(x, out)
    expected[1:3, 2:], expected[3, 1:3] = x, x[0]
    assert torch.equal(out, expected)


def test_a_reshape_in_place_is_the_same_memory():
    cube = pypto.Tensor([pypto.DYNAMIC, pypto.DYNAMIC, 4])

    @pypto.jit
    def kernel(x: cube, out: cube):
        count = x.shape[0] * x.shape[1]
        flat, target = x.reshape([count, 4], inplace=True), out.reshape([count, 4], inplace=True)
        for i in pypto.loop(count):
            target[count - 1 - i] = flat[i]

    x, out = torch.randn(2, 3, 4), torch.zeros(2, 3, 4)
    kernel(x, out)
    assert torch.equal(out, x.flip(0, 1))


def test_a_dynamic_parameter_takes_the_shape_of_what_it_is_assigned():
    @pypto.jit
    def kernel(x: Any, out: pypto.Tensor([pypto.DYNAMIC, 4])):
        pypto.set_vec_tile_shapes(8, 8)
        out[:] = x
        out[:] = out + x

    x, out = torch.randn(2, 4), torch.zeros(2, 4)
    kernel(x, out)
    assert torch.equal(out, x + x)


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: 3.0 - a + +b,
        lambda a, b: 8.0 / b * -a,
        lambda a, b: a // b + a % b,
        lambda a, b: 2.0 * a**2,
        lambda a, b: (1.0 + a) @ b,
        lambda a, b: a > b,
        lambda a, b: a != b,
        lambda a, b: a.exp().sum(0),
    ],
)
def test_operators_and_methods(formula):
    generator = torch.Generator().manual_seed(0)
    a, b = (torch.randint(1, 9, (16, 16), generator=generator).float() for _ in range(2))
    torch.testing.assert_close(evaluate(formula, a, b), formula(a, b))


def test_a_tensor_as_a_slices_stop_gathers():
    x, index = torch.randn(4, 8), torch.tensor([[3, 0], [1, 7], [2, 2], [6, 5]], dtype=torch.int32)
    assert torch.equal(evaluate(lambda t, at: t[1:at], x, index), x.gather(1, index.long()))


def test_a_reshape_to_as_many_valid_elements_leaves_the_padding_out():
    x = torch.randn(3, 8, 4)
    flat = evaluate(lambda t: t.reshape([24, 4], valid_shape=[15, 4]), x, valid=[3, 5, 4])
    assert torch.equal(flat, x[:, :5].reshape(15, 4))
