"""How kernels are cut into tasks, and what is said of a tile that does not fit."""

import inspect
import re

import pytest
import torch

import tileprobe.pypto as pypto
from tileprobe import _core
from tileprobe.pypto.capture import launch


@pytest.fixture
def compiled(monkeypatch):
    """Gives a function's graph after SubgraphToFunction, once that has been run on the tensors."""

    def compile_and_run(function, *tensors):
        graphs = []
        with monkeypatch.context() as patch:
            keep = launch.Captured.under_present_options
            patch.setattr(launch.Captured, "under_present_options", lambda *a: graphs.append(a[0]) or keep(*a))
            inputs = [pypto.from_torch(tensor) for tensor in tensors]
            with pypto.options(), pypto.function("kernel", *inputs):
                function(*inputs)
        graph = dict(_core.passes.stages(graphs[-1]))["SubgraphToFunction"]
        _core.launch_graph(graph, list(tensors), "", 0)
        return graph.text()

    return compile_and_run


def cores_of(operation, text):
    return re.findall(rf"^ *{operation} .*core=(\w+)", text, re.MULTILINE)


def test_a_tiled_attention_is_many_tasks_of_both_kinds_and_few_functions(compiled):
    def attention(q, k, v, out):
        pypto.set_vec_tile_shapes(16, 128)
        pypto.set_cube_tile_shapes([32, 32], [32, 32], [32, 32])
        scores = pypto.matmul(q, k, pypto.DT_FP32, b_trans=True) * 0.125
        weights = pypto.exp(scores - pypto.amax(scores, -1, True))
        out[:] = pypto.matmul(weights / pypto.sum(weights, -1, True), v, pypto.DT_FP32)

    torch.manual_seed(0)
    q, k, v, out = (torch.randn(256, 64) for _ in range(4))
    text = compiled(attention, q, k, v, out)
    torch.testing.assert_close(out, (q @ k.T * 0.125).softmax(-1) @ v, rtol=1e-4, atol=1e-5)
    calls = cores_of("call", text)
    assert calls.count("cube") == 8 * 8 + 8 * 2  # One for each tile of either product.
    assert calls.count("vector") == 256 // 16  # The whole softmax of some rows.
    assert len(cores_of("function", text)) <= 6


def refusal_and_advice(compiled, function, tile, tensors):
    with pytest.raises(ValueError, match="would fit") as caught:
        compiled(lambda *inputs: function(tile, *inputs), *tensors)
    message = str(caught.value)
    return message, eval(re.search(r"_tile_shapes(\(.*\))` would fit", message)[1])


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(index for index, line in enumerate(lines) if text in line)


def scaled_sum(tile, x, y, out):
    pypto.set_vec_tile_shapes(*tile)
    total = x + y
    out[:] = pypto.where(pypto.gt(total, 0.0), total, y)


def test_a_vector_tile_that_is_too_large_is_refused_with_one_that_fits(compiled):
    x, y, out = (torch.randn(256, 256) for _ in range(3))
    message, tile = refusal_and_advice(compiled, scaled_sum, (256, 256), (x, y, out))
    assert f"`add` at {__file__}:{line_of(scaled_sum, 'x + y')} needs {2 * 256 * 256 * 4} bytes of UB" in message
    assert tile[1] == 256
    compiled(lambda *inputs: scaled_sum(tile, *inputs), x, y, out)
    assert torch.equal(out, torch.where(x + y > 0, x + y, y))


def centred(tile, x, out):
    pypto.set_vec_tile_shapes(*tile)
    out[:] = x - pypto.amax(x, 0, True)


def test_the_advice_holds_where_one_row_is_too_long(compiled):
    x, out = torch.randn(2, 65536), torch.empty(2, 65536)
    _, tile = refusal_and_advice(compiled, centred, (2, 65536), (x, out))
    compiled(lambda *inputs: centred(tile, *inputs), x, out)
    assert torch.equal(out, x - x.amax(0, True))


def product(tile, a, b, out):
    pypto.set_cube_tile_shapes(*tile)
    out[:] = pypto.matmul(a, b, pypto.DT_FP32)


@pytest.mark.parametrize(
    ("tile", "need"),
    [
        (([256, 256], [256, 256], [32, 32]), f"{256 * 256 * 2} bytes of L0A"),
        (([32, 32], [256, 256], [256, 256]), f"{256 * 256 * 2} bytes of L0B"),
        (([256, 256], [32, 32], [256, 256]), f"{256 * 256 * 4} bytes of L0C"),
        (([128, 128], [128, 2048], [128, 128]), f"{2 * 128 * 2048 * 2} bytes of L1"),
    ],
)
def test_a_cube_tile_that_is_too_large_is_refused_with_one_that_fits(compiled, tile, need):
    rows, depth, columns = (sizes[1] for sizes in tile)
    a, b = torch.randint(-2, 3, (rows, depth)).half(), torch.randint(-2, 3, (depth, columns)).half()
    out = torch.empty(rows, columns)
    message, smaller = refusal_and_advice(compiled, product, tile, (a, b, out))
    assert f"`matmul` at {__file__}:{line_of(product, 'pypto.matmul')} needs {need}" in message
    compiled(lambda *inputs: product(smaller, *inputs), a, b, out)
    assert torch.equal(out, a.float() @ b.float())
