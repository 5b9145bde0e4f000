"""The composed operations against PyTorch in fp64."""

import random

import pytest
import torch
from kernels import evaluate
from samples import FLOATS, assert_rejected, part, sample, shape_and_valid, tiled

import tileprobe.pypto as pypto


@pytest.fixture(params=range(5))
def rng(request):
    return random.Random(request.param)


def assert_rounded_once(actual, exact, dtype):
    facts = torch.finfo(dtype)
    assert actual.dtype == dtype
    torch.testing.assert_close(actual.double(), exact, rtol=facts.eps / 2 + 2e-6, atol=facts.tiny * facts.eps)


@pytest.mark.parametrize("dtype", FLOATS)
def test_sigmoid_and_softmax(rng, dtype):
    shape, valid = shape_and_valid(rng)
    x, axis = sample(rng, shape, dtype), rng.randrange(-len(shape), len(shape))
    gates, weights = evaluate(lambda x: (pypto.sigmoid(x), x.softmax(axis)), x, valid=valid)
    assert_rounded_once(gates, part(x, valid).double().sigmoid(), dtype)
    assert_rounded_once(weights, part(x, valid).double().softmax(axis), dtype)


def test_on_a_kirin_sigmoid_overflows_in_fp16():
    x = torch.tensor([-12.0], dtype=torch.float16)
    assert evaluate(pypto.sigmoid, x) > 0
    with pypto.options(codegen_options={"soc_version": "Kirin9030"}):
        assert evaluate(pypto.sigmoid, x) == 0


def test_large_arguments_do_no_harm():
    x = torch.tensor([-1000.0, 0.0, 1000.0])
    assert [y.tolist() for y in evaluate(lambda x: (x.sigmoid(), x.softmax(0)), x)] == [[0, 0.5, 1], [0, 0, 1]]


@pytest.mark.parametrize("dtype", FLOATS)
def test_rms_norm_averages_over_the_static_size(rng, dtype):
    shape, valid = shape_and_valid(rng)
    x, gamma = sample(rng, shape, dtype), sample(rng, shape[-1:], dtype)
    plain, scaled = evaluate(lambda x, g: (pypto.rms_norm(x), pypto.rms_norm(x, g, 0.5)), x, gamma, valid=[valid, None])
    seen = part(x, valid).double()
    mean_square = seen.square().sum(-1, keepdim=True) / shape[-1]
    assert_rounded_once(plain, seen / (mean_square + 1e-6).sqrt(), dtype)
    assert_rounded_once(scaled, seen / (mean_square + 0.5).sqrt() * gamma[: valid[-1]].double(), dtype)


@pytest.mark.usefixtures("ascend_950")
def test_online_softmax(rng):
    shape, valid = shape_and_valid(rng, 2, 2)
    scores = sample(rng, shape)
    weights, peak, total = evaluate(lambda x: pypto.experimental.online_softmax(x, 0.25), scores, valid=valid)
    scaled = part(scores, valid).double() / 4
    exact = (scaled - scaled.amax(0)).exp()
    assert_rounded_once(weights, exact, torch.bfloat16)
    assert_rounded_once(peak, scaled.amax(0, keepdim=True), torch.float32)
    assert_rounded_once(total, exact.sum(0, keepdim=True), torch.float32)


@pytest.mark.usefixtures("ascend_950")
def test_online_softmax_update_joins_two_blocks_of_attention(rng):
    keys, queries, depth = (rng.randint(2, 9) for _ in range(3))
    scores, values = sample(rng, [2 * keys, queries]), sample(rng, [depth, 2 * keys])
    states = []
    for block, block_values in zip(scores.chunk(2), values.chunk(2, 1), strict=True):
        weights = (block - block.amax(0)).exp()
        states += [block.amax(0, keepdim=True), weights.sum(0, keepdim=True), block_values @ weights]
    peak, total, output = evaluate(pypto.experimental.online_softmax_update, *states)
    assert torch.equal(peak[0], scores.amax(0))
    torch.testing.assert_close(output / total, values @ scores.softmax(0))


@pytest.mark.usefixtures("ascend_950")
def test_the_online_softmax_rejects():
    def block(x):
        return pypto.experimental.online_softmax(x, 1.0)

    assert_rejected("FC0001", block, ([8, 8], pypto.DT_FP16))
    assert_rejected("FC1000", tiled(block, [4, 8]), ([8, 8], pypto.DT_FP32))
    assert_rejected("FC0000", pypto.experimental.online_softmax_update, *[([8, 8], pypto.DT_FP32)] * 6)


def test_nop_gives_a_token():
    token = evaluate(lambda x: pypto.experimental.nop([x, x]), torch.ones(2))
    assert (token.shape, token.dtype) == ((1, 1), torch.int32)
