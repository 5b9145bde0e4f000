"""The kernels of forms.cpp against NumPy. Inputs are small integers, so that every order of summation is exact."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from tileprobe import _core, ascendc

HERE = Path(__file__).parent
FIELDS = """usedCoreNum M N Ka Kb singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1 stepM stepN
    isBias transLength iterateOrder shareMode shareL1Size shareL0CSize shareUbSize batchM batchN singleBatchM
    singleBatchN stepKa stepKb depthAL1CacheUB depthBL1CacheUB dbL0A dbL0B dbL0C AB AS AN AG AD BB BS BN BG BD CB CS
    CN CG CD BatchNum mxTypePara""".split()  # noqa: SIM905
TRANSPOSED_A, TRANSPOSED_B, BY_BLOCKS, HF32, ATOMIC = 1, 2, 4, 8, 16
RANDOM = np.random.default_rng(9)


@pytest.fixture(scope="module")
def module():
    return ascendc.compile(HERE / "forms.cpp")


def tiling(m, n, k, **fields):
    shape = {"M": m, "N": n, "Ka": k, "Kb": k, "singleCoreM": m, "singleCoreN": n, "singleCoreK": k}
    values = shape | {"baseM": 16, "baseN": 32, "baseK": 32, "isBias": 1} | fields
    assert set(values) <= set(FIELDS)
    return np.array([values.get(name, 0) for name in FIELDS], np.int32).tobytes()


@pytest.fixture
def launch(module, capfd):
    """Gives C, and fails if a check speaks, unless it `warns` of that text."""

    def run(kernel, a, b, bias, c, shape, flags=0, extra=None, warns=None, **fields):
        getattr(module, kernel)[1](a, b, bias, c, extra, tiling(*shape, **fields), flags)
        said = " ".join(capfd.readouterr().err.split())
        assert re.search(warns, said) if warns else said == ""
        return c

    return run


def numbers(dtype, *shape):
    return RANDOM.integers(-4, 5, shape).astype(dtype)


def problem(m, n, k, dtype=np.float16, sums=np.float32):
    a, b, bias = numbers(dtype, m, k), numbers(dtype, k, n), numbers(sums, n)
    return a, b, bias, a.astype(sums) @ b.astype(sums) + bias


def nz(matrix, width=16):
    return matrix.reshape(len(matrix), -1, width).transpose(1, 0, 2).copy()


def blocks(matrix, rows, columns):
    """Indexed by the row and the column of a block."""
    return matrix.reshape(len(matrix) // rows, rows, -1, columns).transpose(0, 2, 1, 3)


@pytest.mark.parametrize("flags", range(8))
@pytest.mark.parametrize(
    ("kernel", "dtype", "sums", "result"),
    [
        ("halves", np.float16, np.float32, np.float32),
        ("floats", np.float32, np.float32, np.float32),
        ("bfloats", ml_dtypes.bfloat16, np.float32, ml_dtypes.bfloat16),
        ("bytes", np.int8, np.int32, np.int32),
    ],
)
def test_any_shape_in_any_transposition(launch, kernel, dtype, sums, result, flags):
    m, n, k = RANDOM.integers(1, 80, 3)
    a, b, bias, golden = problem(m, n, k, dtype, sums)
    a, b = a.T.copy() if flags & TRANSPOSED_A else a, b.T.copy() if flags & TRANSPOSED_B else b
    c = launch(kernel, a, b, bias, np.zeros((m, n), result), (m, n, k), flags, iterateOrder=flags % 2)
    np.testing.assert_array_equal(c, golden.astype(result))


@pytest.mark.parametrize("flags", [0, BY_BLOCKS, ATOMIC, ATOMIC | BY_BLOCKS])
def test_a_share_of_larger_matrices(launch, flags):
    a, b, c = numbers(np.float16, 40, 50), numbers(np.float16, 60, 70), numbers(np.float32, 40, 70)
    golden = c.copy()
    golden[:21, :37] = a[:21, :45].astype(np.float32) @ b[:45, :37] + (c[:21, :37] if flags & ATOMIC else 0)
    launch("halves", a, b, None, c, (21, 37, 45), flags, M=40, N=70, Ka=50, Kb=60)
    np.testing.assert_array_equal(c, golden)


def test_a_product_in_many_small_blocks_is_on_the_tape_in_fp64(launch):
    a, b = (RANDOM.standard_normal(shape).astype(np.float16) for shape in [(256, 8), (8, 512)])
    _core.start_recording()
    try:
        c = launch("halves", a, b, None, np.zeros((256, 512), np.float32), (256, 512, 8), BY_BLOCKS)
        wide = _core.tape.evaluate(c)
    finally:
        _core.stop_recording()
    np.testing.assert_allclose(wide, (a.astype(np.float64) @ b).ravel(), rtol=0, atol=1e-13)


def test_sums_are_kept_in_float(launch):
    a, b = np.ones((1, 4099), np.float16), np.ones((4099, 1), np.float16)
    assert launch("halves", a, b, None, np.zeros(1, np.float32), (1, 1, 4099))[0] == 4099


def test_hf32_keeps_eleven_bits(launch):
    a = 1 + np.array([[4], [3], [2], [6], [1]], np.float32) / 2**13
    c = launch("floats", a, np.ones(1, np.float32), None, np.zeros(5, np.float32), (5, 1, 1), HF32)
    np.testing.assert_array_equal((c - 1) * 2**11, [1, 1, 0, 2, 0])


def test_int4(launch):
    def packed(matrix):
        return (matrix[:, ::2] & 15 | matrix[:, 1::2] << 4).astype(np.int8)

    a, b, bias, golden = problem(19, 70, 66, np.int8, np.int32)
    for flags in (0, BY_BLOCKS):
        c = launch("nibbles", packed(a), packed(b), bias, np.zeros_like(golden), (19, 70, 66), flags)
        np.testing.assert_array_equal(c, golden)


def test_quantisation(launch):
    a, b, bias, sums = problem(20, 40, 64, np.int8, np.int32)
    c = launch("dequantised", a, b, bias, np.zeros((20, 40), np.float16), (20, 40, 64))
    np.testing.assert_array_equal(c, sums / 8)

    scales, offsets = RANDOM.uniform(0.1, 2, 40).astype(np.float32), RANDOM.integers(-20, 20, 40)
    words = scales.view(np.uint32).astype(np.int64) | (offsets & 0x1FF) << 37 | 1 << 46
    scaled = sums * (scales.view(np.uint32) & 0xFFFFE000).view(np.float32)
    c = launch("dequantised", a, b, bias, c, (20, 40, 64), BY_BLOCKS, words)
    np.testing.assert_array_equal(c, scaled.astype(np.float16))
    c = launch("requantised", a, b, bias, np.zeros((20, 40), np.int8), (20, 40, 64), 0, words)
    np.testing.assert_array_equal(c, np.clip(np.rint(scaled) + offsets, -128, 127))


def test_a_sparse_factor(launch):
    a, stored = numbers(np.int8, 20, 128), numbers(np.int8, 48, 32, 2)
    places = np.sort(RANDOM.random((48, 32, 4)).argsort()[..., :2])
    b = np.zeros((48, 32, 4), np.int32)
    np.put_along_axis(b, places, stored, -1)
    index = ((places - [0, 1]).reshape(48, 16, 4) << [0, 2, 4, 6]).sum(-1).astype(np.uint8)
    c = np.zeros((20, 48), np.int32)
    launch("sparse", a, stored, None, c, (20, 48, 128), TRANSPOSED_B | BY_BLOCKS, nz(index, 8))
    np.testing.assert_array_equal(c, a @ b.reshape(48, 128).T)


@pytest.mark.parametrize("flags", [0, BY_BLOCKS, TRANSPOSED_A | TRANSPOSED_B])
def test_nz(launch, flags):
    a, b, bias, golden = problem(32, 48, 64)
    a, b = (a.T, b.T) if flags & TRANSPOSED_A else (a, b)
    c = launch("nz", nz(a), nz(b), bias, np.zeros((3, 32, 16), np.float32), (32, 48, 64), flags)
    np.testing.assert_array_equal(c, nz(golden))


def test_other_formats_of_the_result(launch):
    a, b, bias, golden = problem(32, 40, 20)
    c = launch("nz_split", a, b, bias, np.ones((5, 32, 8), np.float32), (32, 40, 20))
    np.testing.assert_array_equal(c, nz(golden, 8))
    a, b, bias, golden = problem(5, 35, 20)
    c = launch("nd_align", a, b, bias, np.ones((5, 40), np.float32), (5, 35, 20), BY_BLOCKS)
    np.testing.assert_array_equal(c, np.pad(golden, [(0, 0), (0, 5)]))


def test_a_triangle_leaves_the_other_blocks(launch):
    a, b, bias, golden = problem(48, 96, 16)
    c = launch("upper", a, b, bias, np.full_like(golden, 999), (48, 96, 16))
    np.testing.assert_array_equal(c, np.where(np.kron(np.triu(np.ones((3, 3))), np.ones((16, 32))), golden, 999))


def test_the_kernels_own_copy_of_a_factor(launch):
    a, b, bias, golden = problem(21, 40, 80)
    np.testing.assert_array_equal(launch("called_back", a, b, bias, golden * 0, (21, 40, 80)), golden[::-1])


def test_parts_of_k(launch):
    a, b, bias, golden = problem(16, 32, 64)
    np.testing.assert_array_equal(launch("partial_sums", a, b, bias, golden * 0, (16, 32, 64)), golden)
    a, b, _, _ = problem(16, 32, 32)
    c = launch("slices", a, b, None, np.zeros((2, 2, 16, 16), np.float32), (0, 0, 0))
    np.testing.assert_array_equal(c, np.einsum("msk,sknc->nsmc", a.reshape(16, 2, 16), b.reshape(2, 16, 2, 16)))


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("asynchronous", [0, 1])
def test_blocks_reach_ub_in_the_tilings_order(launch, order, asynchronous):
    a, b, bias, golden = problem(48, 64, 20)
    wanted = blocks(2 * golden, 16, 32).transpose((0, 1, 2, 3) if order else (1, 0, 2, 3))
    c, workspace = np.zeros(wanted.shape, np.float32), golden * 0
    launch("through_ub", a, b, bias, c, (48, 64, 20), asynchronous, workspace, iterateOrder=order)
    np.testing.assert_array_equal(c, wanted)
    np.testing.assert_array_equal(workspace.ravel(), asynchronous * wanted.ravel() / 2)


def test_factors_in_ub_and_l1(launch):
    a, b, bias, golden = problem(24, 48, 32)
    np.testing.assert_array_equal(launch("from_local", a, nz(b), None, golden * 0, (24, 48, 32)), 2 * (golden - bias))


def test_an_asynchronous_product_is_ordered_by_its_wait_alone(launch):
    a, b, bias, golden = problem(16, 32, 20)
    np.testing.assert_array_equal(launch("asynchronous", a, b, bias, golden * 0, (16, 32, 20), 1, golden * 0), golden)
    race = "nothing makes DataCopy wait for the IterateAll"
    launch("asynchronous", a, b, bias, golden * 0, (16, 32, 20), 0, golden * 0, warns=race)


@pytest.mark.parametrize("kernel", ["shared_factors", "two_masters"])
def test_cores_that_work_as_one_add_the_product_once(launch, kernel):
    a, b, bias, golden = problem(16, 32, 20)
    np.testing.assert_array_equal(launch(kernel, a, b, bias, np.ones_like(golden), (16, 32, 20)), golden + 1)


def axes(letter, *sizes):
    return {letter + axis: size for axis, size in zip("BSNGD", sizes, strict=True)}


def test_batches_one_after_another(launch):
    a, b, bias = numbers(np.float16, 2, 5, 20), numbers(np.float16, 6, 24, 20), numbers(np.float32, 6, 1, 24)
    c = launch("normal", a, b, bias, np.zeros((6, 5, 24), np.float32), (5, 24, 20), 26)
    np.testing.assert_array_equal(c, a.repeat(3, 0).astype(np.float32) @ b.transpose(0, 2, 1) + bias)


def test_batches_side_by_side(launch):
    a, b = numbers(np.float16, 2, 5, 3, 20), numbers(np.float16, 2, 24, 3, 20)
    golden = np.einsum("bsgd,btgd->bsgt", a, b, dtype=np.float32)
    layouts = axes("A", 2, 5, 1, 3, 20) | axes("B", 2, 24, 1, 3, 20) | axes("C", 2, 5, 1, 3, 24)
    c = launch("bsngd", a, b, None, np.zeros(golden.shape, np.float32), (5, 24, 20), 33, extra=b"rounds", **layouts)
    np.testing.assert_array_equal(c, golden)

    by_rows = [each.transpose(1, 0, 2, 3).copy() for each in (a, b)]
    c = launch("sbngd", *by_rows, None, np.zeros((2, 3, 5, 24), np.float32), (5, 24, 20), 66, **layouts)
    np.testing.assert_array_equal(c, golden.transpose(0, 2, 1, 3))

    c = launch("bsngd", a, b, None, np.zeros((5, 24), np.float32), (5, 24, 20), 33, **layouts | {"CG": 1})
    np.testing.assert_array_equal(c, golden[0].sum(1))


@pytest.mark.parametrize(
    ("kernel", "flags", "fields", "warning"),
    [
        ("halves", 0, {"isBias": 0}, "SetBias is called on a Matmul whose tiling has no bias"),
        ("halves", 0, {"baseK": 0}, "whose tiling has no blocks"),
        ("halves", BY_BLOCKS, {"singleCoreM": -16}, "the shape M = -16, N = 32, K = 20"),
        ("halves", 0, {"singleCoreM": 2**30, "singleCoreN": 2**30}, "gives a Matmul the shape"),
        ("halves", 0, {"baseM": 256, "baseN": 256}, "do not fit L0C"),
        ("halves", 0, {"N": 64}, "SetTensorB reads past the end of `b`"),
        ("halves", 0, {"Ka": -20}, "SetTensorA reads before the start of `a`"),
        ("through_ub", 1, {}, "asynchronous results, which have no workspace"),
        ("normal", 23, {}, "2 matrices of A and 3 of B"),
        ("bsngd", 11, {}, "without the axes of its layouts"),
    ],
)
def test_misuse_is_named(launch, kernel, flags, fields, warning):
    a, b, bias, golden = problem(16, 32, 20)
    launch(kernel, a, b, bias, golden, (16, 32, 20), flags, warns=warning, **fields)
