"""matmul, scaled_mm and transposed_batchmatmul, against PyTorch in fp64."""

import random

import pytest
import torch
from kernels import evaluate

import tileprobe.pypto as pypto
from tileprobe.pypto import DT_BF16, DT_FP16, DT_FP32, DT_INT8, DT_INT32
from tileprobe.pypto.error import PyptoError

E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2
RELU = pypto.ReLuType.RELU
TORCH = {DT_FP32: torch.float32, DT_FP16: torch.float16, DT_BF16: torch.bfloat16, DT_INT32: torch.int32}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def on_950(monkeypatch):
    monkeypatch.setattr(pypto.platform, "npuarch", "DAV_3510")


def drawn(shape, dtype):
    return torch.randn(shape).to(dtype) if dtype.is_floating_point else torch.randint(-128, 128, shape, dtype=dtype)


def whole(*shape, dtype=torch.float32):
    """Small whole numbers, whose sums are exact in any order."""
    return torch.randint(-8, 9, shape).to(dtype)


def turned(items, transposed):
    return [*items[:-2], items[-1], items[-2]] if transposed else items


def ten_bits(scale):
    return (scale.view(torch.int32) & -(1 << 13)).view(torch.float32)


def assert_rounded_once(found, exact):
    tolerance = torch.finfo(found.dtype).eps / 2 if found.is_floating_point() else 0
    torch.testing.assert_close(found.double(), exact, rtol=tolerance, atol=2e-5)


@pytest.mark.parametrize(
    ("left", "right", "out"),
    [
        (torch.float32, torch.float32, DT_FP32),
        (torch.float16, torch.float16, DT_FP16),
        (torch.float16, torch.float16, DT_FP32),
        (torch.bfloat16, torch.bfloat16, DT_BF16),
        (torch.int8, torch.int8, DT_INT32),
        (E4M3, E5M2, DT_FP32),
    ],
)
def test_random_shapes_batches_transposes_and_valid_shapes(left, right, out, on_950):
    dice = random.Random(f"{left}{out}")
    for _ in range(20):
        sizes = [dice.randint(2, 3) for _ in range(dice.randint(0, 2))] + [dice.randint(1, 70) for _ in "mkn"]
        *batch, m, k, n = [(size, dice.choice([size, dice.randint(0, size)])) for size in sizes]
        shared = [dice.choice([(axis, axis), (axis, (1, 1)), ((1, 1), axis)]) for axis in batch]
        flags = {"a_trans": dice.random() < 0.5, "b_trans": dice.random() < 0.5}
        a_shape, a_valid = zip(*turned([*(pair[0] for pair in shared), m, k], flags["a_trans"]), strict=True)
        b_shape, b_valid = zip(*turned([*(pair[1] for pair in shared), k, n], flags["b_trans"]), strict=True)
        a, b = drawn(a_shape, left), drawn(b_shape, right)
        found = evaluate(lambda x, y, f=flags: pypto.matmul(x, y, out, **f), a, b, valid=[a_valid, b_valid])
        a, b = a.double()[tuple(map(slice, a_valid))], b.double()[tuple(map(slice, b_valid))]
        assert found.dtype == TORCH[out]
        assert_rounded_once(found, (a.mT if flags["a_trans"] else a) @ (b.mT if flags["b_trans"] else b))


def test_the_valid_k_is_that_of_the_left_matrix():
    a, b = whole(4, 32), whole(32, 8)
    b[20:] = torch.nan
    assert torch.equal(evaluate(lambda x, y: x @ y, a, b, valid=[[4, 20], None]), a[:, :20] @ b[:20])
    with pytest.raises(PyptoError, match=r"F00003.*K is 20 in the left matrix's valid shape, but 24"):
        evaluate(lambda x, y: x @ y, a, b, valid=[[4, 20], [24, 8]])


def test_tiles_leave_the_bits_alone_but_split_k_adds_its_pieces_in_turn():
    a, b = torch.randn(8, 200), torch.randn(200, 16)

    def tiled(k, split=False):
        def product(x, y):
            pypto.set_cube_tile_shapes([3, 3], k, [16, 16], split)
            return x @ y

        return product

    plain = evaluate(tiled([16, 16]), a, b)
    assert torch.equal(evaluate(tiled([48, 96]), a, b), plain)
    pieces = sum(evaluate(tiled([16, 16]), a[:, k : k + 64], b[k : k + 64]) for k in range(0, 200, 64))
    assert torch.equal(evaluate(tiled([32, 128, 64], split=True), a, b), pieces)
    assert not torch.equal(pieces, plain)


@pytest.mark.parametrize("bias_shape", [(1, 24), (3, 1, 24)])
def test_bias_and_relu_come_before_the_one_rounding(bias_shape):
    a, b, bias = drawn((3, 9, 40), torch.bfloat16), drawn((1, 40, 24), torch.bfloat16), torch.randn(bias_shape)
    found = evaluate(
        lambda x, y, z: pypto.matmul(x, y, DT_BF16, extend_params={"bias_tensor": z, "relu_type": RELU}), a, b, bias
    )
    assert_rounded_once(found, (a.double() @ b.double() + bias).relu())


def test_a_scale_keeps_ten_bits_and_follows_relu():
    a, b, bias = drawn((7, 33), torch.int8), drawn((33, 20), torch.int8), drawn((1, 20), torch.int32)
    extras = {"scale": -0.0123, "relu_type": RELU}
    found = evaluate(lambda x, y, z: pypto.matmul(x, y, DT_FP16, extend_params=extras | {"bias_tensor": z}), a, b, bias)
    assert torch.equal(found, ((a.int() @ b.int() + bias).relu() * ten_bits(torch.tensor(-0.0123))).half())


def test_a_scale_tensor_quantises_each_column_and_saturates():
    a, b, scale = whole(7, 33, dtype=torch.float16), whole(33, 20, dtype=torch.float16), torch.rand(1, 20) + 0.1
    packed = scale.view(torch.int32).long() | 1 << 46
    found = evaluate(lambda x, y, z: pypto.matmul(x, y, DT_INT8, extend_params={"scale_tensor": z}), a, b, packed)
    assert torch.equal(found, (a.float() @ b.float() * ten_bits(scale)).round().clamp(-128, 127).to(torch.int8))
    assert found.max() == 127


@pytest.mark.parametrize(("mode", "steps"), [("CAST_RINT", [0, 0, 1, 2]), ("CAST_ROUND", [0, 1, 1, 2])])
def test_tf32_rounds_the_operands(mode, steps, on_950):
    a = -1 - torch.tensor([[0.25], [0.5], [0.75], [1.5]]) / 1024
    extras = {"trans_mode": pypto.TransMode[mode]}
    found = evaluate(lambda x, y: pypto.matmul(x, y, DT_FP32, extend_params=extras), a, torch.tensor([[1 + 2**-13]]))
    assert found.flatten().tolist() == [-1 - step / 1024 for step in steps]


def test_transposed_batchmatmul():
    a, b = drawn((5, 3, 40), torch.float16), drawn((3, 40, 17), torch.float16)
    found = evaluate(lambda x, y: pypto.experimental.transposed_batchmatmul(x, y, DT_FP16), a, b)
    assert_rounded_once(found, torch.einsum("mbk,bkn->mbn", a.double(), b.double()))


def mx_scales(lines, depth, k_first):
    """As `scaled_mm` takes them, and for each element of a matrix [lines, depth]."""
    codes = torch.randint(124, 128, (lines, -(-depth // 64), 2), dtype=torch.uint8)
    factors = (2.0 ** (codes.double() - 127)).flatten(1).repeat_interleave(32, 1)[:, :depth]
    return (codes.transpose(0, 1).contiguous() if k_first else codes).view(torch.float8_e8m0fnu), factors


@pytest.mark.parametrize("seed", range(12))
def test_scaled_mm(seed, on_950):
    dice = random.Random(seed)
    flags = {name: dice.random() < 0.5 for name in ("a_trans", "b_trans", "scale_a_trans", "scale_b_trans")}
    batch, m, k, n = [2] * (seed % 3), dice.randint(1, 20), dice.randint(1, 150), dice.randint(1, 20)
    rows = dice.randint(1, m)
    a, b = drawn((*batch, m, k), E4M3), drawn((*batch, k, n), E5M2)
    scale_a, a_factors = mx_scales(m, k, flags["scale_a_trans"])
    scale_b, b_factors = mx_scales(n, k, not flags["scale_b_trans"])
    found = evaluate(
        lambda x, y, s, t: pypto.scaled_mm(x, y, DT_FP32, s, t, **flags),
        *(a.mT if flags["a_trans"] else a, b.mT if flags["b_trans"] else b, scale_a, scale_b),
        valid=[turned([*batch, rows, k], flags["a_trans"]), None, None, None],
    )
    assert_rounded_once(found, (a.double() * a_factors)[..., :rows, :] @ (b.double() * b_factors.T))


def test_scaled_mm_of_fp4(on_950):
    magnitudes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], dtype=torch.float64)
    values = torch.cat([magnitudes, -magnitudes])
    a, b = torch.randint(16, (6, 128)), torch.randint(16, (128, 20))
    (scale_a, a_factors), (scale_b, b_factors) = mx_scales(6, 128, False), mx_scales(10, 128, True)

    @pypto.jit
    def kernel(
        x: pypto.Tensor([6, 128], pypto.DT_FP4_E2M1),
        y: pypto.Tensor([128, pypto.DYNAMIC], pypto.DT_FP4_E2M1),
        s: pypto.Tensor(),
        t: pypto.Tensor(),
        out: pypto.Tensor(),
    ):
        pypto.set_cube_tile_shapes([32, 32], [64, 64], [64, 64])
        out[:] = pypto.scaled_mm(x, y[:, 10:20], DT_FP32, s, t)

    out = torch.zeros(6, 10)
    kernel(*((codes[:, ::2] | codes[:, 1::2] << 4).to(torch.uint8) for codes in (a, b)), scale_a, scale_b, out)
    assert torch.equal(out.double(), (values[a] * a_factors) @ (values[b][:, 10:] * b_factors.T))


def attempt(a=(16, 32), b=(32, 16), dtypes=(DT_FP16, DT_FP16), out=DT_FP32, tile=None, split=False, row=None, **more):
    with pypto.options(), pypto.function("attempt"):
        pypto.reset_options()
        if tile != ():
            pypto.set_cube_tile_shapes(*(tile or [[32, 32]] * 3), split)
        if row:
            more["extend_params"] = {row[0]: pypto.tensor(*row[1:])}
        pypto.matmul(pypto.tensor(a, dtypes[0]), pypto.tensor(b, dtypes[1]), out, **more)


@pytest.mark.parametrize(
    ("code", "words", "mistake"),
    [
        ("F00001", "a_trans", {"a_trans": 1}),
        ("F00001", "950", {"dtypes": [pypto.DT_FP8E4M3] * 2}),
        ("F00001", "no key", {"extend_params": {"bias": 1}}),
        ("F00001", "takes no scale", {"extend_params": {"scale": 2.0}}),
        ("F00001", "bias_tensor must be", {"row": ("bias_tensor", [1, 16], DT_BF16)}),
        ("F00002", "one dtype", {"dtypes": [DT_FP16, DT_FP32]}),
        ("F00002", "NZ", {"c_matrix_nz": True}),
        ("F00003", "one rank", {"a": [2, 16, 32]}),
        ("F00003", "K is 32", {"b_trans": True}),
        ("F00003", "trans_mode", {"extend_params": {"trans_mode": pypto.TransMode.CAST_RINT}}),
        ("F00007", "needs a scale", {"out": DT_INT8}),
        ("F00007", "split_k gives", {"split": True, "out": DT_FP16}),
        ("F00007", "does not go with", {"split": True, "extend_params": {"relu_type": RELU}}),
        ("F0000B", "broadcast", {"a": [2, 16, 32], "b": [3, 32, 16]}),
        ("F0000B", "longer than", {"b": [32, 65536]}),
        ("F0000B", "no row", {"row": ("bias_tensor", [16], DT_FP32)}),
        ("F0000C", "set_cube_tile_shapes", {"tile": ()}),
        ("F0000C", "mL1", {"tile": [[16, 24], [16, 16], [16, 16]]}),
        ("F0000C", "kL0 must be a multiple of 16", {"tile": [[16, 16], [8, 8], [16, 16]]}),
        ("F0000C", "kL0 must be a multiple of 32", {"tile": [[16, 16]] * 3, "dtypes": [DT_INT8] * 2, "out": DT_INT32}),
        ("F0000C", "mL0", {"a": [32, 16], "a_trans": True, "tile": [[8, 8], [16, 16], [16, 16]]}),
    ],
)
def test_rejections(code, words, mistake):
    with pytest.raises(PyptoError, match=rf"{code}.*test_matmul.py:\d+.*{words}"):
        attempt(**mistake)
