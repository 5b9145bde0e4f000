"""Under `run`, loops are shared among threads and large operations go in strips. The bits are those of `debug`."""

import numpy as np
import pytest
import torch

import tileprobe.pypto as pypto
from tileprobe import _core

Matrix = pypto.Tensor([pypto.STATIC, pypto.STATIC], pypto.DT_FP32)


@pypto.frontend.jit
def whole(x: Matrix, y: Matrix):
    pypto.set_vec_tile_shapes(8, 64)
    rows, width = x.shape
    part = pypto.view(x, [rows, width], [0, 0], valid_shape=[rows - 3, width - 5])
    centred = part - pypto.sum(part, -1, keepdim=True) / width
    y[1:, 2:] = centred * x[0:1, :] / pypto.amax(pypto.abs(centred), -1, keepdim=True)
    y[0:1, :] = pypto.sum(centred, 0, keepdim=True)


@pypto.frontend.jit
def in_place(x: Matrix, y: Matrix):
    pypto.set_vec_tile_shapes(8, 64)
    y[1:, :] = x[0 : x.shape[0] - 1, :] * 2.0 + x[1:, :]


@pypto.frontend.jit
def overlapping(x: Matrix, y: Matrix):
    pypto.set_vec_tile_shapes(8, 64)
    for row in pypto.loop(0, x.shape[0] - 8, 4):
        y[row:, :] = x[row : row + 8, :] * pypto.sum(x[row : row + 1, :], -1, keepdim=True)
        pypto.atomic_add(x[row : row + 1, :], [0, 0], y)


@pypto.frontend.jit
def dependent(x: Matrix, y: Matrix):
    pypto.set_vec_tile_shapes(8, 64)
    for row in pypto.loop(1, x.shape[0]):
        y[row:, :] = x[row - 1 : row, :] * 0.5 + 1.0


def expected(kernel, x, y):
    if kernel is whole:
        part = x[:-3, :-5]
        centred = part - part.sum(-1, keepdim=True) / x.shape[1]
        y[1:-2, 2:-3] = centred * x[:1, :-5] / centred.abs().amax(-1, keepdim=True)
        y[0, :-5] = centred.sum(0)
    elif kernel is in_place:
        y[1:] = x[:-1] * 2 + x[1:]
    elif kernel is overlapping:
        for row in range(0, len(x) - 8, 4):
            y[row : row + 8] = x[row : row + 8] * x[row].sum()
            y[0] += x[row]
    else:
        for row in range(1, len(x)):
            y[row] = x[row - 1] * 0.5 + 1
    return y


@pytest.fixture
def configure():
    yield lambda checked: _core.configure_device("", True, 0, 0, checked)
    _core.configure_device("", True, 0, 0, False)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kernel", [whole, in_place, overlapping, dependent])
def test_same_bits(configure, kernel, seed):
    random = np.random.default_rng(seed)
    data = torch.from_numpy(
        random.standard_normal((2, random.integers(200, 400), random.integers(340, 700)), np.float32)
    )

    def arguments():
        x, y = data.clone()
        return (x, x) if kernel in (in_place, dependent) else (x, y)

    results = []
    for checked in (False, True):
        configure(checked)
        x, y = arguments()
        kernel(x, y)
        results.append(y)
    assert torch.equal(*results)
    torch.testing.assert_close(results[0], expected(kernel, *arguments()), rtol=1e-4, atol=1e-3)
