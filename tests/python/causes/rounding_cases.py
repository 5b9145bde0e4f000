"""Kernels whose comparison fails by rounding, or seems to. The line marked `# @cause` is where the finding belongs.

A case gives its output, its golden, rtol and atol. With `mended` it passes; a case that lacks that parameter has a
right kernel. `# @logic` marks a fault that must not be put down to rounding. A case runs with its reference recorded,
and again with the golden as mere data unless it is marked `recorded_only`.
"""

import torch
import torch.nn.functional as F

import tileprobe.pypto as pypto

FP32, FP16, BF16 = pypto.DT_FP32, pypto.DT_FP16, pypto.DT_BF16
INT8, INT16, INT32 = pypto.DT_INT8, pypto.DT_INT16, pypto.DT_INT32
RINT = pypto.CastMode.CAST_RINT
Any = pypto.Tensor([])


def recorded_only(case):
    case.recorded_only = True
    return case


def launch(body, x, other=None, dtype=None, shape=None):
    @pypto.jit
    def kernel(a: Any, b: Any, out: Any):
        pypto.set_vec_tile_shapes(16, 512)
        pypto.set_cube_tile_shapes([16, 16], [64, 64], [16, 16])
        out[:] = body(a) if other is None else body(a, b)

    out = torch.empty(shape or x.shape, dtype=dtype or x.dtype)
    kernel(x, torch.zeros(1, 8) if other is None else other, out)
    return out


def backwards(x):
    return x.flatten().flip(0)


def wide(x):
    return x if x.dtype == FP32 else pypto.cast(x, FP32)


def row_sum(x):
    return pypto.sum(x, -1, keepdim=True)


def to_int8(levels):
    return pypto.cast(pypto.cast(levels, FP16), INT8)


def softplus_in_half(mended):
    def body(x):
        grown = pypto.exp(wide(x) if mended else x)
        shifted = grown + 1.0  # @low-precision
        return pypto.cast(pypto.log(shifted), FP16)

    x = (torch.rand(16, 256) * 10 - 6).half()
    return launch(body, x), F.softplus(x.float()).half(), 2e-3, 1e-5


def one_narrow_step_before_post_processing(mended):
    def body(x):
        squares = wide(x) * wide(x)
        mean = row_sum(squares) / 256.0
        mean = mean if mended else wide(pypto.cast(mean, BF16))  # @low-precision
        return wide(x) / pypto.sqrt(mean + 1e-6)

    x = torch.randn(16, 256).half()
    golden = x.float() * torch.rsqrt(x.float().pow(2).mean(-1, keepdim=True) + 1e-6)
    return launch(body, x, dtype=torch.float32).t()[::2] * 3, golden.t()[::2] * 3, 1e-4, 1e-5


def narrow_tensor_between_launches(mended):
    def first(x):
        return x * 1.1 if mended else pypto.cast(x * 1.1, FP16)  # @low-precision

    x = torch.randn(16, 64)
    between = launch(first, x, dtype=torch.float32 if mended else torch.float16)
    return launch(lambda t: wide(t) + 1.0, between, dtype=torch.float32), x * 1.1 + 1, 1e-5, 1e-5


def narrow_step_under_an_impossible_tolerance(mended):
    def body(x):
        scaled = wide(x) * 0.3
        scaled = scaled if mended else wide(pypto.cast(scaled, BF16))  # @low-precision
        return pypto.cast(pypto.exp(scaled), FP16)

    x = (torch.randn(16, 64) * 8).clamp(-20, 20).half()
    return launch(body, x), torch.exp(x.double() * 0.3), 1e-3 if mended else 1e-6, 0


def narrow_scaling_before_quantisation(mended):
    def body(x):
        scaled = wide(x) * 23.7 if mended else wide(x * 23.7)  # @low-precision
        return to_int8(pypto.cast(scaled, INT32, RINT))

    x = torch.randn(16, 256).half()
    return launch(body, x, dtype=torch.int8), torch.round(x.float() * 23.7).to(torch.int8), 0, 0


def one_pass_variance(mended):
    def body(x):
        mean = row_sum(x) / 256.0
        squares = row_sum(x * x) / 256.0
        centred = x - mean
        variance = row_sum(centred * centred) / 256.0 if mended else squares - mean * mean  # @cancellation
        return centred / pypto.sqrt(variance + 1e-5)

    x = torch.randn(16, 256) + 300
    return launch(body, x), F.layer_norm(x, [256]), 1e-3, 1e-3


def variance_that_turns_negative(mended):
    def body(x):
        mean = row_sum(x) / 256.0
        centred = x - mean
        squares = row_sum(centred * centred if mended else x * x) / 256.0
        variance = squares if mended else squares - mean * mean  # @cancellation
        return pypto.sqrt(variance)

    x = torch.randn(32, 256) * 0.1 + 1000
    return launch(body, x, shape=(32, 1)), x.double().std(-1, unbiased=False, keepdim=True).float(), 1e-3, 0


def exp_minus_one(mended):
    def body(x):
        grown = pypto.exp(x)
        return x + x * x * 0.5 if mended else grown - 1.0  # @cancellation

    x = torch.randn(16, 64) * 1e-4
    return launch(body, x), torch.expm1(x), 1e-5, 0


def cancellation_that_an_fp64_reference_shares(mended):
    def body(x):
        root = pypto.sqrt(x * x + 1.0)
        return pypto.reciprocal(root + x) if mended else root - x  # @cancellation

    x = torch.rand(16, 64) * 200 + 100
    return launch(body, x), (torch.sqrt(x.double() ** 2 + 1) - x.double()).float(), 1e-5, 0


def overflow_that_turns_finite_again(mended):
    def body(x):
        squares = wide(x) * wide(x) if mended else wide(x * x)  # @overflow
        return pypto.cast(wide(x) / pypto.sqrt(row_sum(squares) / 64.0), FP16)

    x = (torch.randn(16, 64) * 100).half()
    return launch(body, x), (x.float() / x.float().pow(2).mean(-1, keepdim=True).sqrt()).half(), 2e-3, 1e-4


def underflow_to_zero(mended):
    def body(x):
        squares = wide(x) * wide(x) if mended else wide(x * x)  # @overflow
        return pypto.cast(wide(x) / pypto.sqrt(row_sum(squares)), FP16)

    x = (torch.randn(16, 64) * 2e-5).half()
    return launch(body, x), (x.float() / x.float().norm(dim=-1, keepdim=True)).half(), 2e-3, 1e-4


def softmax_that_overflows_fp64_too(mended):
    def body(x):
        grown = pypto.exp(x - pypto.amax(x, -1, keepdim=True) if mended else x)  # @overflow
        return grown / row_sum(grown)

    x = torch.randn(16, 64) * torch.linspace(1, 500, 16)[:, None]
    return launch(body, x), torch.softmax(x, -1), 1e-4, 1e-6


def logarithm_of_zero(mended):
    def body(p):
        logarithms = pypto.log(pypto.clip(p, 1e-30, 2.0) if mended else p)  # @domain
        return row_sum(p * logarithms)

    p = torch.rand(16, 64)
    p[3, 5] = 0
    return -launch(body, p, shape=(16, 1)), -(p * p.clamp(min=1e-30).log()).sum(-1, keepdim=True), 1e-4, 1e-5


def integer_product_that_wraps(mended):
    def body(a, b):
        product = pypto.cast(wide(a), INT32) * pypto.cast(wide(b), INT32) if mended else a * b  # @integer-overflow
        return wide(product)

    a, b = torch.randint(-300, 300, (2, 16, 64), dtype=torch.int16)
    return launch(body, a, b, torch.float32), (a.int() * b.int()).float(), 0, 0


def truncating_cast(mended):
    def body(x):
        return pypto.cast(x * 3.0, BF16, RINT if mended else pypto.CastMode.CAST_TRUNC)  # @round-mode

    x = torch.randn(16, 64)
    return launch(body, x, dtype=torch.bfloat16), (x * 3).bfloat16(), 0, 0


def truncating_cast_under_an_impossible_tolerance(mended):
    def body(x):
        return pypto.cast(x * 3.0, FP16, RINT if mended else pypto.CastMode.CAST_TRUNC)  # @round-mode

    x = torch.randn(16, 64)
    return launch(body, x, dtype=torch.float16), x * 3, 1e-3 if mended else 1e-6, 1e-7


def division_by_zero_before_a_cast(mended):
    def body(x):
        unit = x / pypto.sqrt(row_sum(x * x) + 1e-24 if mended else row_sum(x * x))  # @domain
        return pypto.cast(unit, FP16)

    x = torch.randn(16, 64)
    x[5] = 0
    return launch(body, x, dtype=torch.float16), F.normalize(x).half(), 2e-3, 1e-5


def ties_rounded_away(mended):
    def body(x):
        levels = pypto.cast(wide(x) * 16.0, INT32, RINT if mended else pypto.CastMode.CAST_ROUND)  # @round-mode
        return to_int8(levels)

    x = torch.randn(16, 64).bfloat16()
    return launch(body, x, dtype=torch.int8), torch.round(x.float() * 16).to(torch.int8), 0, 0


def adding_a_half_and_cutting_off(mended):
    def body(x):
        return pypto.cast(pypto.round(x) if mended else pypto.floor(x + 0.5), INT32)  # @round-mode

    x = torch.randint(-200, 200, (16, 64)) / 4
    return launch(body, x, dtype=torch.int32), torch.round(x).int(), 0, 0


def chain_that_rounds_twice(mended):
    def body(x):
        half = pypto.cast(pypto.round(x) if mended else x, FP16)  # @round-mode
        return pypto.cast(half, INT8, RINT)

    x = (torch.randn(16, 256) * 25).clamp(-127, 127)
    return launch(body, x, dtype=torch.int8), torch.round(x).to(torch.int8), 0, 0


@recorded_only
def innocent_chain(mended):
    def body(x):
        half = pypto.cast(wide(x), FP16)
        return pypto.abs(half) if mended else half  # @logic

    x = torch.randint(-9000, 9000, (16, 256), dtype=torch.int32)
    return launch(body, x, dtype=torch.float16), x.half().abs(), 0, 0


def rounding_twice(mended):
    def body(x):
        scaled = pypto.round(x * 25.0) if mended else x * 25.0
        half = pypto.cast(scaled, FP16)  # @round-mode
        return pypto.cast(pypto.clip(half, -127.0, 127.0), INT8, RINT)

    x = torch.randn(16, 256)
    return launch(body, x, dtype=torch.int8), torch.round(x * 25).clamp(-127, 127).to(torch.int8), 0, 0


@recorded_only
def reference_that_accumulates_in_half(mended):
    x = torch.rand(16, 256).bfloat16()
    total = torch.zeros(16, 1, dtype=torch.float32 if mended else torch.bfloat16)
    for column in x.split(1, dim=1):
        total = total + column  # @wrong-golden
    return launch(lambda t: row_sum(wide(t)), x, dtype=torch.float32, shape=(16, 1)), total.float(), 1e-2, 0


@recorded_only
def reference_that_narrows_an_input(mended):
    x, y = torch.randn(16, 256).half(), torch.randn(16, 256).half()
    taken = x if mended else x.bfloat16()  # @wrong-golden
    golden = (taken.float() * y.float()).half()
    return launch(lambda a, b: pypto.cast(wide(a) * wide(b), FP16), x, y), golden, 1e-3, 1e-5


@recorded_only
def reference_that_rounds_a_wide_input_to_the_output_s_type(mended):
    x, y = torch.randn(16, 256), torch.randn(16, 256)
    taken = x if mended else x.bfloat16()  # @wrong-golden
    return launch(lambda a, b: pypto.cast(a + b, BF16), x, y, dtype=torch.bfloat16), taken.float() + y, 5e-3, 1e-5


@recorded_only
def reference_that_computes_in_the_type_of_its_inputs():
    x, y = torch.randn(16, 256).half(), torch.randn(16, 256).half()
    out = launch(lambda a, b: pypto.cast(wide(a) * wide(b) + wide(a), FP16), x, y)
    return out, x * y + x, 1e-3, 1e-5  # @tolerance


@recorded_only
def one_minus_a_decay_that_was_folded_in_fp32():
    x = torch.randn(16, 256)
    rest = 1 - torch.tensor([0.999]).numpy().tolist()[0]
    return launch(lambda t: t * rest, x), 0.001 * x, 1e-6, 0  # @tolerance


@recorded_only
def worst_of_many_log_softmaxes():
    def body(x):
        shifted = x - pypto.amax(x, -1, keepdim=True)
        return shifted - pypto.log(row_sum(pypto.exp(shifted)))

    x = torch.randn(2048, 96) * 6
    return launch(body, x), x.double().log_softmax(-1).float(), 1e-5, 1e-8  # @tolerance


def small_fault_in_a_tail_of_three(mended):
    x, gain = torch.randn(16, 512).half(), torch.ones(16, 512)
    wanted = x.double() * gain.double() * 1.7
    gain[-1, -3:] = 1 if mended else 1.02  # @logic
    return launch(lambda t, g: pypto.cast(wide(t) * g * 1.7, FP16), x, gain), wanted, 1e-3 if mended else 1e-6, 1e-7


def sloppy_constant_that_matters(mended):
    x = torch.rand(16, 64)
    return launch(lambda t: t * (torch.pi if mended else 3.1415), x), x * torch.pi, 1e-5, 0  # @logic


def strict_comparison_at_exact_ties(mended):
    def body(x):
        return pypto.where(pypto.ge(x, 0.5) if mended else pypto.gt(x, 0.5), x, 0.0)  # @logic

    x = torch.randint(0, 8, (16, 64)) / 8
    return launch(body, x), torch.where(x >= 0.5, x, 0.0), 1e-5, 0


def sloppy_constant_below_the_output_rounding():
    def body(x):
        t = wide(x)
        return pypto.cast(t * 0.5 * (pypto.tanh((t + t * t * t * 0.044715) * 0.7979) + 1.0), BF16)

    x = torch.randn(16, 256).bfloat16()
    return launch(body, x), F.gelu(x.double(), approximate="tanh"), 1e-5, 1e-5  # @tolerance


def half_arithmetic_under_an_impossible_tolerance():
    x, y = torch.randn(2, 16, 256).half()
    return launch(lambda a, b: a * 0.3 + b, x, y), x.double() * 0.3 + y.double(), 1e-6, 1e-6  # @tolerance


@recorded_only
def reference_in_half():
    x = torch.randn(16, 256).half()
    out = launch(lambda t: pypto.cast(wide(t) / (pypto.exp(wide(t) * -1.702) + 1.0), FP16), x)
    return out, x / (1 + torch.exp(-1.702 * x)), 1e-3, 0  # @tolerance


def arguments_rounded_on_the_way_in():
    a, b = torch.randn(16, 128), torch.randn(128, 16)
    out = launch(lambda p, q: pypto.matmul(p, q, FP32), a.half(), b.half(), torch.float32, (16, 16))
    return out, a @ b, 1e-5, 1e-5  # @tolerance


def fp32_layer_norm_against_fp64():
    def body(x):
        centred = x - row_sum(x) / 512.0
        return centred / pypto.sqrt(row_sum(centred * centred) / 512.0 + 1e-5)

    x = torch.randn(64, 512) + 2
    return launch(body, x), F.layer_norm(x.double(), [512]), 1e-8, 0  # @tolerance


def output_dequantised_by_the_test():
    x = torch.randn(16, 256)
    out = launch(lambda t: pypto.cast(pypto.exp(t), BF16), x, dtype=torch.bfloat16)
    return (out.float() - 1).sum(-1), (x.exp() - 1).sum(-1), 1e-5, 1e-5  # @tolerance


def sum_in_another_order():
    def body(x):
        return row_sum(x[:, :256]) + row_sum(x[:, 256:])  # @accumulation-order

    x = torch.randn(64, 512)
    return launch(body, x, shape=(64, 1)), x.sum(-1, keepdim=True), 0, 0


def split_product():
    def body(a, b):
        first = pypto.matmul(a[:, :128], b[:128, :], FP32)
        second = pypto.matmul(a[:, 128:], b[128:, :], FP32)
        return first + second  # @accumulation-order

    a, b = torch.randn(16, 256), torch.randn(256, 16)
    return launch(body, a, b, shape=(16, 16)), a @ b, 1e-7, 0


def quantisation_by_a_reciprocal():
    def body(x):
        return pypto.cast(x * (1 / 0.06), INT32, RINT)  # @tie-break

    x = torch.randint(-400, 400, (16, 256)) * 0.01
    return launch(body, x, dtype=torch.int32), torch.round(x / 0.06).int(), 0, 0


def top_k_of_equal_scores():
    def body(x):
        return pypto.topk(x, 8)[1]  # @tie-break

    x = torch.randint(0, 20, (16, 64)).float()
    return (
        launch(body, x, dtype=torch.int32, shape=(16, 8)),
        (63 - x.flip(-1).argsort(stable=True, descending=True)[:, :8]).int(),
        0,
        0,
    )


def threshold_within_a_rounding():
    def body(x):
        return pypto.where(pypto.gt(x * 3.0, 3.9), x, 0.0)  # @tie-break

    x = 1.3 + torch.randn(16, 64) * 1e-6
    return launch(body, x), torch.where(x > 1.3, x, 0.0), 1e-5, 0
