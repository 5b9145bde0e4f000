"""The random numbers against Philox in Python integers, which is held to the vectors published with Random123."""

import math
import random

import pytest
import torch
from kernels import evaluate
from samples import assert_rejected, assert_same, shape_and_valid, tiled

import tileprobe.pypto as pypto

pytestmark = pytest.mark.usefixtures("ascend_950")
WORD = 2**32
TYPES = [(pypto.DT_FP32, torch.float32), (pypto.DT_FP16, torch.float16), (pypto.DT_BF16, torch.bfloat16)]


def philox(counter, key):
    a, b, c, d = counter
    for step in range(10):
        (high_a, low_a), (high_c, low_c) = divmod(a * 0xD2511F53, WORD), divmod(c * 0xCD9E8D57, WORD)
        first, second = (key[0] + step * 0x9E3779B9) % WORD, (key[1] + step * 0xBB67AE85) % WORD
        a, b, c, d = high_c ^ b ^ first, low_c, high_a ^ d ^ second, low_a
    return [a, b, c, d]


def fractions(count, key, stream, dtype):
    words = []
    for block in range((count + 3) // 4):
        words += philox([block, 0, stream % WORD, stream // WORD], [key % WORD, key // WORD])
    spacing = torch.finfo(dtype).eps
    return torch.tensor([word * spacing % 1 for word in words[:count]], dtype=torch.float64)


def test_the_oracle_gives_the_known_answers():
    assert philox([0] * 4, [0] * 2) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert philox([WORD - 1] * 4, [WORD - 1] * 2) == [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("kind", "dtype"), TYPES)
def test_uniform_and_normal(seed, kind, dtype):
    rng = random.Random(seed)
    shape = shape_and_valid(rng)[0] if seed else [3, 687]
    count, key, stream = math.prod(shape), rng.getrandbits(64), rng.getrandbits(64)
    arguments = (shape, [key], [rng.getrandbits(16), stream], [rng.choice([1, 3])], kind)
    uniform, normal = evaluate(lambda: (pypto.uniform(*arguments), pypto.normal(*arguments)))
    assert_same(uniform, fractions(count, key, stream, dtype).to(dtype).reshape(shape))

    first, second = fractions(count + count % 2, key, stream, torch.float32).reshape(-1, 2).T
    points = torch.polar((-2 * first.clamp(min=1e-7).log()).sqrt(), math.tau * second)
    expected = torch.stack([points.imag, points.real], 1).flatten()[:count].reshape(shape)
    torch.testing.assert_close(normal, expected.to(dtype), rtol=torch.finfo(dtype).eps, atol=3e-6)


@pytest.mark.parametrize(
    "change", [{"shape": [1] * 5}, {"key": [1, 2]}, {"counter": [0]}, {"alg": [2]}, {"dtype": pypto.DT_INT32}]
)
def test_rejects_a_bad_argument(change):
    good = {"shape": [8], "key": [1], "counter": [0, 1], "alg": [1], "dtype": pypto.DT_FP32}
    assert_rejected("F00002", lambda: pypto.uniform(**good | change))


def test_rejects_a_tile_that_splits_a_block_of_four():
    assert_rejected("FC0000", tiled(lambda: pypto.normal([8], [1], [0, 1], [1], pypto.DT_FP32), [6]))
