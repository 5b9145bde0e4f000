"""PyPTO kernels as `run` launches them, beside PyTorch's own operators in fp32 on as many threads."""

from collections.abc import Callable, Iterator

import torch
from harness import Figure, peak_mib, seconds

import tileprobe.pypto as pypto
from tileprobe import _core

ROWS, WIDTH, TILE = 8192, 1024, 16
HEADS, LENGTH, DEPTH, BLOCK = 8, 1024, 128, 128
EPSILON = 1e-5
Matrix = pypto.Tensor([pypto.STATIC, pypto.STATIC], pypto.DT_FP32)


def softmax_of(x):
    weights = pypto.exp(x - pypto.amax(x, -1, keepdim=True))
    return weights / pypto.sum(weights, -1, keepdim=True)


def layer_norm_of(x, gamma, beta):
    centred = x - pypto.sum(x, -1, keepdim=True) / WIDTH
    variance = pypto.sum(centred * centred, -1, keepdim=True) / WIDTH
    return centred / pypto.sqrt(variance + EPSILON) * gamma + beta


@pypto.frontend.jit
def whole_softmax(x: Matrix, y: Matrix):
    pypto.set_vec_tile_shapes(TILE, WIDTH)
    y[:] = softmax_of(x)


@pypto.frontend.jit
def tiled_softmax(x: Matrix, y: Matrix):
    pypto.set_vec_tile_shapes(TILE, WIDTH)
    for row in pypto.loop(0, ROWS, TILE):
        y[row:, :] = softmax_of(x[row : row + TILE, :])


@pypto.frontend.jit
def whole_layer_norm(x: Matrix, gamma: Matrix, beta: Matrix, y: Matrix):
    pypto.set_vec_tile_shapes(TILE, WIDTH)
    y[:] = layer_norm_of(x, gamma, beta)


@pypto.frontend.jit
def tiled_layer_norm(x: Matrix, gamma: Matrix, beta: Matrix, y: Matrix):
    pypto.set_vec_tile_shapes(TILE, WIDTH)
    for row in pypto.loop(0, ROWS, TILE):
        y[row:, :] = layer_norm_of(x[row : row + TILE, :], gamma, beta)


@pypto.frontend.jit
def attention(q: Matrix, k: Matrix, v: Matrix, y: Matrix):
    pypto.set_vec_tile_shapes(BLOCK, BLOCK)
    pypto.set_cube_tile_shapes([128, 128], [64, 128], [128, 128])
    for row in pypto.loop(0, HEADS * LENGTH, BLOCK):
        head = row // LENGTH * LENGTH
        queries = q[row : row + BLOCK, :] * DEPTH**-0.5
        peak = pypto.full([BLOCK, 1], -1e30, pypto.DT_FP32)
        total = pypto.full([BLOCK, 1], 0.0, pypto.DT_FP32)
        mixed = pypto.full([BLOCK, DEPTH], 0.0, pypto.DT_FP32)
        for key in pypto.loop(head, head + LENGTH, BLOCK):
            scores = pypto.matmul(queries, k[key : key + BLOCK, :], pypto.DT_FP32, b_trans=True)
            new_peak = pypto.maximum(peak, pypto.amax(scores, -1, keepdim=True))
            weights, decay = pypto.exp(scores - new_peak), pypto.exp(peak - new_peak)
            total[:] = total * decay + pypto.sum(weights, -1, keepdim=True)
            mixed[:] = mixed * decay + pypto.matmul(weights, v[key : key + BLOCK, :], pypto.DT_FP32)
            peak[:] = new_peak
        y[row:, :] = mixed / total


def measure(work: str, kernel, inputs: list[torch.Tensor], peer_name: str, peer: Callable) -> Iterator[Figure]:
    _core.configure_device(soc="", auto_sync=True, seed=0, timeout=0, keep_history=False)
    expected = peer().reshape(inputs[0].shape)
    y = torch.ones_like(expected)
    ours = seconds(lambda: kernel(*inputs, y), repeats=15)
    torch.testing.assert_close(y, expected, rtol=1e-4, atol=1e-5)
    yield Figure(f"PyPTO {work}", ours, peer_name, seconds(peer, repeats=15), within_times=1)
    live = sum(tensor.nbytes for tensor in [*inputs, y]) / 2**20
    peak = live + peak_mib(lambda: kernel(*inputs, y))
    yield Figure(f"PyPTO {work}, memory", peak, "its arguments", live, unit="MiB", within_times=2)


def bench_softmax() -> Iterator[Figure]:
    x = torch.randn(ROWS, WIDTH)
    for style, kernel in [("whole", whole_softmax), ("in a loop", tiled_softmax)]:
        yield from measure(f"softmax, 8 M, {style}", kernel, [x], "torch.softmax", lambda: torch.softmax(x, -1))


def bench_layer_norm() -> Iterator[Figure]:
    x, gamma, beta = torch.randn(ROWS, WIDTH), torch.randn(1, WIDTH), torch.randn(1, WIDTH)

    def peer():
        return torch.layer_norm(x, [WIDTH], gamma[0], beta[0], EPSILON)

    for style, kernel in [("whole", whole_layer_norm), ("in a loop", tiled_layer_norm)]:
        yield from measure(f"layer norm, 8 M, {style}", kernel, [x, gamma, beta], "torch.layer_norm", peer)

    def steps():
        centred = x - x.mean(-1, keepdim=True)
        return centred / torch.sqrt((centred * centred).mean(-1, keepdim=True) + EPSILON) * gamma + beta

    yield next(measure("layer norm, 8 M, whole", whole_layer_norm, [x, gamma, beta], "the same steps, eager", steps))


def bench_attention() -> Iterator[Figure]:
    q, k, v = torch.randn(3, HEADS, LENGTH, DEPTH)

    def peer():
        return torch.softmax((q * DEPTH**-0.5) @ k.mT, -1) @ v

    inputs = [tensor.flatten(0, 1) for tensor in (q, k, v)]
    yield from measure("attention, 8 x 1024 x 128", attention, inputs, "matmul, softmax, matmul", peer)
