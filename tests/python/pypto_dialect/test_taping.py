"""A kernel on the tape, computed again in fp64, gives what PyTorch does in fp64."""

import pytest
import torch
from kernels import evaluate

import tileprobe.pypto as pypto
from tileprobe import _core

FP32 = pypto.DT_FP32


def accumulated(x, y, _):
    total = pypto.full([8, 16], 0.1, FP32)
    for row in pypto.loop(0, 24, 8):
        pypto.atomic_add(x[row : row + 8, :] * y[row : row + 8, :], [0, 0], total)
    return total / 3.0


def scattered(x, y, index):
    return pypto.scatter(x * 0.1, 1, index, y / 3.0, reduce="add")


def arranged(x, y, _):
    pypto.set_vec_tile_shapes(16, 16)
    return pypto.tril(pypto.concat([pypto.transpose(x / 3.0, 0, 1), pypto.reshape(y, [16, 24])], 0))


CASES = {
    "softmax": (lambda x, y, _: pypto.softmax(x * y, -1), lambda x, y, _: (x * y).softmax(-1)),
    "columns": (lambda x, y, _: pypto.sum(x / 3.0, 0) + pypto.amax(y, 0), lambda x, y, _: (x / 3).sum(0) + y.amax(0)),
    "matmul": (lambda x, y, _: pypto.matmul(x, y, FP32, a_trans=True), lambda x, y, _: x.T @ y),
    "bias": (
        lambda x, y, _: pypto.matmul(x, y, FP32, a_trans=True, extend_params={"bias_tensor": x[0:1, :]}),
        lambda x, y, _: x.T @ y + x[:1],
    ),
    "where": (lambda x, y, _: pypto.where(x > y, x * 0.1, 0.3), lambda x, y, _: (x * 0.1).where(x > y, 0.3)),
    "cumsum": (lambda x, *_: pypto.cumsum(x, 0), lambda x, *_: x.cumsum(0)),
    "topk": (lambda x, *_: pypto.topk(x / 3.0, 4, -1)[0], lambda x, *_: (x / 3).topk(4).values),
    "gather": (lambda x, _, i: pypto.gather(x / 3.0, 1, i), lambda x, _, i: (x / 3).gather(1, i.long())),
    "scatter": (scattered, lambda x, y, i: (x * 0.1).scatter_add(1, i.long(), y / 3)),
    "arranged": (
        arranged,
        lambda x, y, _: torch.cat([x.T / 3, y.reshape(16, 24)]).tril(),
    ),
    "pad": (
        lambda x, *_: pypto.pad(x / 3.0, [0, 8, 0, 0], value=0.0),
        lambda x, *_: torch.nn.functional.pad(x / 3, [0, 8, 0, 0]),
    ),
    "atomic": (accumulated, lambda x, y, _: ((x * y).reshape(3, 8, 16).sum(0) + 0.1) / 3),
}


@pytest.fixture
def recording():
    _core.start_recording()
    yield
    _core.stop_recording()


@pytest.mark.parametrize("name", CASES)
def test_wide_values(recording, name):
    kernel, reference = CASES[name]
    generator = torch.Generator().manual_seed(len(name))
    x, y = torch.randn(2, 24, 16, generator=generator)
    index = torch.randint(16, (24, 16), generator=generator, dtype=torch.int32)
    result = evaluate(kernel, x, y, index)
    wide = torch.tensor(_core.tape.evaluate(result), dtype=torch.float64).reshape(result.shape)
    torch.testing.assert_close(wide, reference(x.double(), y.double(), index), rtol=1e-12, atol=1e-13)
