"""Functions of each element and reductions, and what NumPy or Python's `math` makes of them."""

import math

import numpy as np
from library_harness import UNTOUCHED, Case, bf16, f16, f32, i16, i32, padded, real, u8, whole


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def fast_gelu_v2(x):
    return x * (np.sign(x) * (-0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2 + 0.5) + 0.5)


def digamma(x):
    """By a central difference of fourth order."""
    at, step = np.vectorize(math.lgamma), 2e-4
    return (8 * (at(x + step) - at(x - step)) - (at(x + 2 * step) - at(x - 2 * step))) / (12 * step)


def maths():
    between_poles = (whole(70, low=-4, high=20) + real(70, low=0.2, high=0.8)).astype(f32)
    halves = (whole(70, low=-20, high=20) / 4).astype(f32)
    unit, positive, anywhere = real(70, low=-0.98, high=0.98), real(70, low=1, high=90), real(70)
    functions = [
        (anywhere, {"Sin": np.sin, "Cos": np.cos, "Atan": np.arctan, "Sinh": np.sinh, "Cosh": np.cosh}),
        (anywhere, {"Tanh": np.tanh, "Asinh": np.arcsinh, "Sigmoid": sigmoid, "Silu": lambda x: x * sigmoid(x)}),
        (anywhere, {"Erf": np.vectorize(math.erf), "Erfc": np.vectorize(math.erfc), "Gelu": gelu}),
        (anywhere, {"FasterGelu": lambda x: x * sigmoid(1.702 * x), "FasterGeluV2": fast_gelu_v2}),
        (unit, {"Tan": np.tan, "Asin": np.arcsin, "Acos": np.arccos, "Atanh": np.arctanh}),
        (positive, {"Acosh": np.arccosh, "Log": np.log, "Log2": np.log2, "Log10": np.log10}),
        (halves, {"Floor": np.floor, "Ceil": np.ceil, "Round": np.rint, "Trunc": np.trunc, "Sign": np.sign}),
        (halves, {"Frac": lambda x: np.modf(x)[0]}),
        (between_poles, {"Lgamma": np.vectorize(math.lgamma), "Digamma": digamma}),
    ]
    for x, group in functions:
        for name, meaning in group.items():
            wide_error = 1e-9 if "gamma" in name else 1e-12
            yield Case(
                name.lower() + "_of",
                f"{name}(y, x, 70)",
                {"x": x},
                {"y": f32},
                lambda x, f=meaning: f(x),
                None,
                wide_error,
            )

    x, pair = {"x": anywhere}, {"x": positive, "z": anywhere}
    yield Case("whole_half", "Tanh(y, x, tmp)", {"x": real(48, dtype=f16)}, {"y": f16}, lambda x: np.tanh(x))
    yield Case("part", "Sigmoid<float, false>(y, x, tmp, 9)", x, {"y": f32}, lambda x: padded(sigmoid(x[:9]), 70))
    yield Case("gelu_in_place", "Gelu<float, true, true>(x, x, 70)", x, {"x": f32}, gelu)
    special = np.array([1, 2, 0, -3, np.inf, 1e30], f32)
    yield Case(
        "gamma_poles", "Lgamma(y, x, 6)", {"x": special}, {"y": f32}, lambda x: [0, 0, *[np.inf] * 3, math.lgamma(x[5])]
    )
    yield Case("powers", "Power(y, x, z, tmp, 70)", pair, {"y": f32}, lambda x, z: x**z)
    yield Case("power_of", "Power(y, 2.0f, x)", x, {"y": f32}, lambda x: 2**x)
    yield Case("cubes", "Power(y, x, 3, 20)", {"x": whole(20)}, {"y": i32}, lambda x: x**3)
    yield Case("remainders", "Fmod(y, x, z, 70)", pair, {"y": f32}, lambda x, z: np.fmod(x, z))
    shorts = {"x": whole(40, dtype=i16), "z": whole(40, dtype=i16)}
    yield Case("xor_of", "Xor(y, x, z)", shorts, {"y": i16}, lambda x, z: x ^ z)
    yield Case("xor_sum", "ReduceXorSum(y, x, z, 40)", shorts, {"y": i16}, lambda x, z: (x ^ z).sum())
    yield Case(
        "clamped",
        "ClampMax(y, x, tmp, 1.5f, 70); ClampMin(w, x, -1, 70)",
        x,
        {"y": f32, "w": f32},
        lambda x: (x.clip(None, 1.5), x.clip(-1)),
    )
    yield Case("exp_15", "Exp<float, 15>(y, x, tmp, 70)", x, {"y": f32}, lambda x: np.exp(x))
    yield Case(
        "exp_2", "Exp<float, 2>(y, x, 70)", x, {"y": f32}, lambda x: np.exp(x // 1) * (1 + x % 1 + (x % 1) ** 2 / 2)
    )
    yield Case(
        "axpy", "Axpy(y, x, half(3), tmp, 30)", {"x": real(30, dtype=f16)}, {"y": f32}, lambda x: 3 * x + UNTOUCHED
    )
    yield Case("swish", "Swish(y, x, 70, 1.7f)", x, {"y": f32}, lambda x: x * sigmoid(1.7 * x))
    yield Case("swiglu", "SwiGLU(y, x, z, 1.7f, tmp, 70)", pair, {"y": f32}, lambda x, z: x * z * sigmoid(1.7 * z))
    yield Case("geglu", "GeGLU(y, x, z)", pair, {"y": f32}, lambda x, z: x * gelu(z))
    narrow = {name: values.astype(bf16) for name, values in pair.items()}
    yield Case("reglu", "ReGlu(y, x, z, 70)", narrow, {"y": bf16}, lambda x, z: x * z.clip(0))


def reductions():
    numbers, truths = real(5, 80, low=0.5, high=1.5), whole(5, 96, low=0, high=40, dtype=u8)
    for name, fold, x in [
        *((name, getattr(np, name.lower()), numbers) for name in ("Sum", "Mean", "Prod", "Max", "Min")),
        ("Any", np.any, (truths == 0).astype(u8)),
        ("All", np.all, (truths[:, :80] != 0).astype(f32)),
    ]:
        type_name = "uint8_t" if x.dtype == u8 else "float"
        statement = (
            f"uint32_t shape[] = {{5, 75}}; Reduce{name}<{type_name}, Pattern::Reduce::AR>(y, x, shape, true);"
            f"Reduce{name}<{type_name}, Pattern::Reduce::RA>(w, x, tmp, shape, true)"
        )
        yield Case(
            f"reduce_{name}",
            statement,
            {"x": x},
            {"y": x.dtype, "w": x.dtype},
            lambda x, f=fold: (f(x[:, :75], 1), f(x[:, :75], 0)),
            error=16,
        )
    x = {"x": numbers}
    yield Case("sums", "Sum(y, x, {5, 80, 75})", x, {"y": f32}, lambda x: x[:, :75].sum(1))
    large = {"x": real(3, 80, low=900, high=2000, dtype=f16)}
    yield Case("means", "Mean<half, float>(y, x, tmp, {3, 80, 75})", large, {"y": f16}, lambda x: x[:, :75].mean(1))
    both = {"y": f32, "last": f32}
    yield Case("scan", "CumSum(y, last, x, {5, 80})", x, both, lambda x: (x.cumsum(1), x[-1].cumsum()), error=16)
    down = "static constexpr CumSumConfig kDown{false, false, true}; CumSum<float, kDown>(y, last, x, tmp, {5, 80})"
    yield Case("scan_down", down, x, both, lambda x: (x.cumsum(0), x.sum(0)))


CASES = [*maths(), *reductions()]
