"""Each high-level call, and what NumPy or Python's `math` makes of it."""

import math

import numpy as np
from library_harness import UNTOUCHED, Case, bf16, f16, f32, i8, i16, i32, padded, u8, u32, u64

RNG = np.random.default_rng(9)


def real(*shape, low=-4, high=4, dtype=f32):
    return RNG.uniform(low, high, shape).astype(dtype)


def whole(*shape, low=-100, high=100, dtype=i32):
    return RNG.integers(low, high, shape, endpoint=True).astype(dtype)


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
            yield Case(name.lower() + "_of", f"{name}(y, x, 70)", {"x": x}, {"y": f32}, lambda x, f=meaning: f(x), None, wide_error)

    x, pair = {"x": anywhere}, {"x": positive, "z": anywhere}
    yield Case("whole_half", "Tanh(y, x, tmp)", {"x": real(48, dtype=f16)}, {"y": f16}, lambda x: np.tanh(x))
    yield Case("part", "Sigmoid<float, false>(y, x, tmp, 9)", x, {"y": f32}, lambda x: padded(sigmoid(x[:9]), 70))
    yield Case("gelu_in_place", "Gelu<float, true, true>(x, x, 70)", x, {"x": f32}, gelu)
    special = np.array([1, 2, 0, -3, np.inf, 1e30], f32)
    yield Case("gamma_poles", "Lgamma(y, x, 6)", {"x": special}, {"y": f32}, lambda x: [0, 0, *[np.inf] * 3, math.lgamma(x[5])])
    yield Case("powers", "Power(y, x, z, tmp, 70)", pair, {"y": f32}, lambda x, z: x**z)
    yield Case("power_of", "Power(y, 2.0f, x)", x, {"y": f32}, lambda x: 2**x)
    yield Case("cubes", "Power(y, x, 3, 20)", {"x": whole(20)}, {"y": i32}, lambda x: x**3)
    yield Case("remainders", "Fmod(y, x, z, 70)", pair, {"y": f32}, lambda x, z: np.fmod(x, z))
    shorts = {"x": whole(40, dtype=i16), "z": whole(40, dtype=i16)}
    yield Case("xor_of", "Xor(y, x, z)", shorts, {"y": i16}, lambda x, z: x ^ z)
    yield Case("xor_sum", "ReduceXorSum(y, x, z, 40)", shorts, {"y": i16}, lambda x, z: (x ^ z).sum())
    yield Case("clamped", "ClampMax(y, x, tmp, 1.5f, 70); ClampMin(w, x, -1, 70)", x, {"y": f32, "w": f32}, lambda x: (x.clip(None, 1.5), x.clip(-1)))
    yield Case("exp_15", "Exp<float, 15>(y, x, tmp, 70)", x, {"y": f32}, lambda x: np.exp(x))
    yield Case("exp_2", "Exp<float, 2>(y, x, 70)", x, {"y": f32}, lambda x: np.exp(x // 1) * (1 + x % 1 + (x % 1) ** 2 / 2))
    yield Case("axpy", "Axpy(y, x, half(3), tmp, 30)", {"x": real(30, dtype=f16)}, {"y": f32}, lambda x: 3 * x + UNTOUCHED)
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
        yield Case(f"reduce_{name}", statement, {"x": x}, {"y": x.dtype, "w": x.dtype}, lambda x, f=fold: (f(x[:, :75], 1), f(x[:, :75], 0)), error=16)
    x = {"x": numbers}
    yield Case("sums", "Sum(y, x, {5, 80, 75})", x, {"y": f32}, lambda x: x[:, :75].sum(1))
    large = {"x": real(3, 80, low=900, high=2000, dtype=f16)}
    yield Case("means", "Mean<half, float>(y, x, tmp, {3, 80, 75})", large, {"y": f16}, lambda x: x[:, :75].mean(1))
    both = {"y": f32, "last": f32}
    yield Case("scan", "CumSum(y, last, x, {5, 80})", x, both, lambda x: (x.cumsum(1), x[-1].cumsum()), error=16)
    down = "static constexpr CumSumConfig kDown{false, false, true}; CumSum<float, kDown>(y, last, x, tmp, {5, 80})"
    yield Case("scan_down", down, x, both, lambda x: (x.cumsum(0), x.sum(0)))


def blocks(column, width=8):
    return np.repeat(column.reshape(-1, 1), width, 1)


def nz(matrices):
    """[..., rows, columns] as [..., columns / 16, rows, 16], with both padded by zeros."""
    pads = [(0, 0)] * (matrices.ndim - 2) + [(0, -size % 16) for size in matrices.shape[-2:]]
    full = np.pad(matrices, pads)
    return full.reshape(*full.shape[:-1], -1, 16).swapaxes(-2, -3)


def softmax(x, columns=None, copies=8):
    most = x[:, :columns].max(1, keepdims=True)
    total = np.exp(x - most)[:, :columns].sum(1, keepdims=True)
    return np.exp(x - most) / total, blocks(total, copies), blocks(most, copies)


def flash(x, old_sum, old_max, divides=False, copies=8):
    most = np.maximum(x.max(1, keepdims=True), old_max[:, :1])
    scale = np.exp(old_max[:, :1] - most)
    total = np.exp(x - most).sum(1, keepdims=True) + scale * old_sum[:, :1]
    results = np.exp(x - most) / (total if divides else 1)
    columns = total, most, scale * (old_sum[:, :1] / total if divides else 1)
    return results, *(blocks(column, copies) for column in columns)


def flash_v3(x, old_mean, old_sum, old_max):
    """Rows of 512, whose parts are plain eighths, in the second round."""
    gain, parts = 0.9375 / (1 - 0.9375), x.reshape(len(x), 8, -1)
    own = x.mean(1, keepdims=True)
    mean = (own + old_mean[:, :1]) / 2
    shifted = (parts + gain * parts.mean(2, keepdims=True)).reshape(x.shape) - gain * mean
    y, total, most, scale = flash(shifted, old_sum, old_max + gain * (old_mean - mean))
    return y, total, most, blocks(scale[:, 0], 16), blocks(mean)


def softmaxes():
    x, three = {"x": real(6, 24)}, {"y": f32, "sum": f32, "max": f32}
    host = "SoftMaxTiling", "SoftMaxTilingFunc(of({2, 3, 24}), 4, 4096, tiling)"
    yield Case("padded_rows", "SoftMax(y, sum, max, x, tmp, tiling, {6, 24, 6, 19})", x, three, lambda x: softmax(x, 19), host)
    yield Case("shape_of_tiling", "SoftMax(x, x, tiling)", x, {"x": f32}, lambda x: softmax(x)[0], host)
    statement = "uint32_t shape[] = {2, 3, 24}; x.SetShapeInfo({3, shape}); SoftMax(y, x, tmp, SoftMaxTiling())"
    yield Case("shape_of_tensor", statement, x, {"y": f32}, lambda x: softmax(x)[0])
    mixed = "SoftMax<half, false, false, true>(y, sum, max, x, SoftMaxTiling(), {16, 32, 16, 32})"
    yield Case("fractals", mixed, {"x": real(2, 16, 16, dtype=f16)}, three | {"y": f16}, lambda x: (nz((found := softmax(np.hstack(x)))[0]), *found[1:]))
    shape = "{6, 24, 6, 24}"
    yield Case("logs", f"LogSoftMax(y, sum, max, x, tmp, LogSoftMaxTiling(), {shape})", x, three, lambda x: (np.log10(softmax(x)[0]), *softmax(x)[1:]))
    old = x | {"old_sum": blocks(real(6, low=1, high=9)), "old_max": blocks(real(6, low=2, high=6))}
    yield Case("simple", f"SimpleSoftMax(y, old_sum, old_max, x, SoftMaxTiling(), {shape})", old, {"y": f32}, lambda x, old_sum, old_max: np.exp(x - old_max[:, :1]) / old_sum[:, :1])
    four, operands = three | {"scale": f32}, "y, sum, max, x, scale, old_sum, old_max"
    yield Case("flash_1", f"SoftmaxFlash({operands}, SoftMaxTiling(), true, {shape})", old, four, lambda **given: flash(**given, divides=True))
    yield Case("flash_2", f"SoftmaxFlashV2<float, true>({operands}, tmp, SoftMaxTiling(), {shape})", old, four, flash)
    first = f"SoftmaxFlashV2(y, sum, max, x, x, x, x, SoftMaxFlashV2TilingFunc({shape}, 4, 4, 256))"
    yield Case("flash_first", first, x, three, lambda x: (np.exp(x - x.max(1, keepdims=True)), *softmax(x)[1:]))
    compact = (
        "static constexpr SoftmaxConfig kCompact{false, 6, 24, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};"
        "SoftmaxFlashV2<float, true, false, false, false, kCompact>(y, own, sum, max, x, scale, old_sum, old_max, SoftMaxTiling())"
    )
    columns = old | {name: old[name][:, :1] for name in ("old_sum", "old_max")}
    yield Case("flash_compact", compact, columns, four | {"own": f32}, lambda x, **rest: (*flash(x, **rest, copies=1), x.max(1)))
    third = {"x": real(8, 512, dtype=f16), "old_mean": blocks(real(8) / 20), "old_sum": blocks(real(8) + 9), "old_max": blocks(real(8) + 5)}
    statement = "SoftmaxFlashV3<half, float, true>(y, mean, sum, max, x, scale, old_mean, old_sum, old_max, SoftMaxTiling(), {8, 512, 8, 512, 2, 8, 0.9375f})"
    yield Case("flash_3", statement, third, three | {"y": f16, "scale": f16, "mean": f32}, flash_v3, error=32)
    statement = f"SoftmaxGrad(y, dy, x, SoftMaxTiling(), false, {shape}); SoftmaxGradFront(front, dy, x, tmp, SoftMaxTiling(), {shape})"
    yield Case("gradient", statement, x | {"dy": real(6, 24)}, {"y": f32, "front": f32}, lambda x, dy: ((dy - (dy * x).sum(1, keepdims=True)) * x, blocks((dy * x).sum(1))))
    statement = f"if (!AdjustSoftMaxRes(x, max, 0xFF7FFFFF, 0.5f, {shape}) || AdjustSoftMaxRes(x, max, 1, 0.0f, {shape})) Trap()"
    lowest = blocks(np.array([1, 2, np.finfo(f32).min, 3, 4, np.finfo(f32).min], f32))
    yield Case("adjusted", statement, x | {"max": lowest}, {"x": f32}, lambda x, max: np.where(max[:, :1] < 0, 0.5, x))


def standardised(x, axis=-1):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 0.01)


def layer_norm(x, gamma, beta):
    return standardised(x) * gamma + beta, x.mean(-1), x.var(-1)


def norm_gradients(x, gamma, dy):
    """That of x is a derivative by the complex step."""
    dx = np.zeros_like(x)
    for column in range(x.shape[1]):
        moved = x + 1e-30j * (np.arange(x.shape[1]) == column)
        centred = moved - moved.mean(1, keepdims=True)
        y = centred / np.sqrt((centred**2).mean(1, keepdims=True) + 0.01) * gamma
        dx[:, column] = (y * dy).sum(1).imag / 1e-30
    return dx, standardised(x), x.mean(1), x.var(1), (dy * standardised(x)).sum(0), dy.sum(0)


def norms():
    given, three = {"x": real(6, 24), "gamma": real(24), "beta": real(24)}, {"y": f32, "mean": f32, "var": f32}
    operands = "y, mean, var, x, gamma, beta"
    host = "LayerNormTiling", "GetLayerNormNDTilingInfo(of({2, 3, 24, 24}), 4096, 4, false, tiling)"
    yield Case("layer_norm", f"LayerNorm({operands}, tmp, 0.01f, tiling)", given, three, layer_norm, host)
    statement = f"static constexpr LayerNormConfig kNoBeta{{true}}; LayerNorm<float, half, false, kNoBeta>({operands}, 0.01f, {{6, 20, 32}}, {{}})"
    yield Case("layer_norm_rstd", statement, given | {"x": real(6, 32, dtype=f16)}, three | {"y": f16}, lambda x, gamma, beta: (padded(standardised(x[:, :20]) * gamma[:20], 32), x[:, :20].mean(1), (x[:, :20].var(1) + 0.01) ** -0.5))
    statement = "Normalize(y, rstd, mean, var, x, gamma, beta, 0.01f, {6, 24, 24})"
    yield Case("normalize", statement, given | {"mean": real(6, 1), "var": real(6, 1) + 5}, {"y": f32, "rstd": f32}, lambda x, gamma, beta, mean, var: ((x - mean) / np.sqrt(var + 0.01) * gamma + beta, (var + 0.01) ** -0.5))
    deep = "DeepNormTiling", "GetDeepNormTilingInfo(of({2, 3, 24}), of({2, 3, 24}), 4096, 4, false, false, tiling)"
    yield Case("deep_norm", "DeepNorm(y, mean, var, x, z, beta, gamma, 0.3f, 0.01f, tiling)", given | {"z": real(6, 24)}, three, lambda x, z, **weights: layer_norm(0.3 * x + z, **weights), deep)
    rms = "RmsNormTiling", "GetRmsNormTilingInfo(of({2, 3, 24}), of({2, 3, 20}), 4096, 4, tiling)"
    yield Case("rms_norm", "RmsNorm(y, x, gamma, 0.01f, tiling)", given, {"y": f32}, lambda x, gamma, beta: x / np.sqrt((x[:, :20] ** 2).mean(1, keepdims=True) + 0.01) * gamma, rms)
    batch = "BatchNormTiling", "GetBatchNormNDTilingInfo(of({8, 3, 8}), of({6, 3, 8}), 4096, 4, false, tiling)"
    yield Case("batch_norm", f"BatchNorm({operands}, 0.01f, tiling)", given, three, lambda x, gamma, beta: (standardised(x, 0) * gamma[:6, None] + beta[:6, None], x.mean(0), x.var(0)), batch)

    def group_norm(x, gamma, beta):
        groups = x[..., :6].reshape(2, 2, -1)
        y = standardised(groups).reshape(2, 6, 6) * gamma[:6, None] + beta[:6, None]
        return padded(y, 8), groups.mean(2), groups.var(2)

    group = "GroupNormTiling", "GetGroupNormNDTilingInfo(of({2, 6, 2, 3}), 4096, 4, false, 2, tiling)"
    yield Case("group_norm", f"GroupNorm({operands}, tmp, 0.01f, tiling)", given | {"x": real(2, 6, 8)}, three, group_norm, group)
    statement = (
        "LayerNorm(y, mean, var, x, gamma, gamma, 0.01f, tiling);"
        "LayerNormGrad(dx, y, dy, x, var, mean, gamma, 0.01f, {0, 2, 3, 24, 24});"
        "LayerNormGradBeta(dgamma, dbeta, y, dy, tmp, {0, 2, 3, 24, 24})"
    )
    results = dict.fromkeys(["dx", "y", "mean", "var", "dgamma", "dbeta"], f32)
    yield Case("norm_gradients", statement, {"x": given["x"], "gamma": given["gamma"], "dy": real(6, 24)}, results, norm_gradients, host)

    update = """
      static constexpr WelfordUpdateConfig kKeeps{true};
      auto parts = scratch(512).ReinterpretCast<float>();
      Duplicate(parts, 0.0f, 128);
      for (int i = 0; i < 4; ++i) {
        const WelfordUpdateParam step{1, 16, i < 3 ? 16u : LAST, 1.0f / (i + 1)};
        auto from = parts[i % 2 * 32], to = parts[(i + 1) % 2 * 32];
        WelfordUpdate<float, float, false, kKeeps>(to, to[16], from, from[16], x[16 * i], step);
      }
      WelfordFinalize(mean, var, parts, parts[16], """
    moments = {"mean": f32, "var": f32}
    for name, count, ending in [
        ("even", 64, "{4, 16, 4, 16, 0, 0, 1.0f / 16, 1.0f / 64})"),
        ("tail", 56, "tmp, {4, 16, 4, 8, 3, 8, 1.0f / 16, 1.0f / 56})"),
        ("counts", 56, "counts, {4, 16, 0, 0, 0, 0, 0, 1.0f / 56})"),
    ]:
        inputs = {"x": real(64) + 5, "counts": np.repeat([4, 3], 8).astype(i32)}
        statement = update.replace("LAST", f"{count - 48}u") + ending
        yield Case(f"welford_{name}", statement, inputs, moments, lambda x, counts, n=count: (x[:n].mean(), x[:n].var()), None, 1e-6)


def quantisation():
    # These numbers are exact in half, so the steps in between round nothing.
    x = {"x": (whole(2, 32, low=-400, high=400) / 4).astype(f32)}
    yield Case("quant", "AscendQuant(y, x, 2.0f, 1.0f)", x, {"y": i8}, lambda x: np.rint(2 * x + 1).clip(-128, 127))
    weights = {"scale": whole(32, low=-1, high=1, dtype=f32), "offset": whole(32, low=-9, high=9, dtype=f32)}
    statement = "AscendQuant(y, x, tmp, scale, offset); AscendQuant(w, x, scale, 2.0f, 32, 64)"
    yield Case("quant_channels", statement, x | weights, {"y": i8, "w": i8}, lambda x, scale, offset: (np.rint(x * scale + offset), np.rint(x * scale + 2)))
    sums = {"x": whole(4, 8), "scale": real(8)}
    yield Case("dequant", "AscendDequant(y, x, scale[0], tmp, {4, 8, 5})", sums, {"y": bf16}, lambda x, scale: padded((x * scale)[:, :5], 16))
    statement = "AscendDequant(y, x, scale[0], {1, 32, 8}); AscendDequant(w, x, 0.5f, {4, 8, 8})"
    yield Case("dequant_row", statement, sums, {"y": f32, "w": f32}, lambda x, scale: (x * scale, x / 2))
    packed = sums | {"scale": sums["scale"].view(u32).astype(u64) + (1 << 46)}
    yield Case("dequant_packed", "AscendDequant(y, x, scale[0], {4, 8, 8})", packed, {"y": f16}, lambda x, scale: padded(x * scale.astype(u32).view(f32).astype(float), 16))
    small = {"x": whole(4, 64, dtype=i8), "scale": real(2, 64, dtype=f16), "offset": real(2, 64, dtype=f16)}
    statement = "AscendAntiQuant<int8_t, half, false>(y, x, offset, scale, 4, {2, 64, 2, 64})"
    yield Case("antiquant", statement, small, {"y": f16}, lambda x, scale, offset: (x + offset.repeat(2, 0)) * scale.repeat(2, 0))
    statement = "AscendAntiQuant<int8_t, half, true>(y, x, scale, tmp, 64, {4, 2, 4, 2}); AscendAntiQuant<int8_t, bfloat16_t, false>(w, x, 1, 0.5, 4)"
    yield Case("antiquant_transposed", statement, small, {"y": f16, "w": bf16}, lambda x, scale, offset: (x * scale[0, :8].reshape(4, 2).repeat(32, 1), (x + 1.0) / 2))


def layouts():
    statement = (
        "uint32_t to[] = {5, 8}, row[] = {1, 8}, ragged[] = {8, 5}, column[] = {8, 1};"
        "Broadcast<float, 2, 0>(y, x, to, row); BroadCast<float, 2, 1>(w, x, ragged, column, tmp);"
        "Broadcast<float, 1, 0>(v, x, to, row)"
    )
    yield Case("broadcast", statement, {"x": real(8)}, dict.fromkeys("ywv", f32), lambda x: (np.tile(x, 5), x.repeat(5), x[:1].repeat(5)))
    statement = "Arange(y, 1.5f, 0.1f, 70); ArithProgression(w, -3, 2, 5)"
    yield Case("progressions", statement, {}, {"y": f32, "w": i32}, lambda: (1.5 + 0.1 * np.arange(70), np.arange(-3, 7, 2)))
    masked = {"x": real(3, 16), "mask": whole(3, 32, low=0, high=1, dtype=bool)}
    statement = "Select(y, x, 9.0f, mask, tmp, {3, 16, 32}); SelectWithBytesMask(w, 9.0f, x, mask, tmp, {3, 16, 32})"
    yield Case("by_bytes", statement, masked, {"y": f32, "w": f32}, lambda x, mask: (np.where(mask[:, :16], 9, x), np.where(mask[:, :16], x, 9)))
    masked = masked | {"mask": masked["mask"].astype(u8), "bits": whole(6, low=0, high=255, dtype=u8)}
    statement = "DropOut(y, x, mask, 0.8f, {3, 16, 32}); DropOut(w, x, bits, tmp, 0.8f, {3, 16, 2})"
    yield Case("dropout", statement, masked, {"y": f32, "w": f32}, lambda x, mask, bits: (x * mask[:, :16] / 0.8, x.ravel() * np.unpackbits(bits, bitorder="little") / 0.8))
    host = "PadTiling", "PadTilingFunc(of({8, 5}), of({8, 5}), 4096, 4, tiling)"
    yield Case("pad", "Pad(y, x, {1, 2, -4}, tiling)", {"x": real(8, 5)}, {"y": f32}, lambda x: np.pad(x, [(0, 0), (1, 2)], constant_values=-4), host)
    yield Case("pad_aligned", "Pad(y, x, {0, 3, 1}, tmp, {4, 16, 13})", {"x": real(4, 16)}, {"y": f32}, lambda x: padded(x[:, :13], 16, 1))
    host = "UnPadTiling", "UnPadTilingFunc(of({4, 16}), 4096, 4, tiling)"
    yield Case("unpad", "UnPad(y, x, {0, 3}, tiling)", {"x": real(4, 16)}, {"y": f32}, lambda x: x[:, :13], host)

    heads = real(2, 3, 16, 20, dtype=f16)
    merged = heads.swapaxes(1, 2).reshape(2, 16, 60)
    for number, (kind, source, result) in enumerate([
        ("NZ2ND_0213", nz(heads), padded(heads.swapaxes(1, 2), 32, 0)),
        ("NZ2NZ_0213", nz(heads), nz(heads.swapaxes(1, 2))),
        ("NZ2NZ_012_WITH_N", nz(merged), nz(heads)),
        ("NZ2ND_012_WITH_N", nz(merged), padded(heads, 32, 0)),
        ("NZ2ND_012_WITHOUT_N", nz(heads), padded(merged, 64, 0)),
        ("NZ2NZ_012_WITHOUT_N", nz(heads), nz(merged)),
        ("ND2ND_ONLY", merged[0, :, :32], merged[0, :, :32].T),
    ], 1):  # fmt: skip
        shape = "16, 32" if number == 7 else "2, 3, 16, 20"
        host = "ConfusionTransposeTiling", f"GetTransposeTilingInfo(of({{{shape}}}), 4096, 2, {number}, tiling)"
        statement = f"Transpose(y, x, TransposeType::TRANSPOSE_{kind}, tiling)"
        yield Case(f"transpose_{number}", statement, {"x": source}, {"y": f16}, lambda x, y=result: y, host)

    def channels(x):
        return np.pad(x[..., :6], [(0, 13), (0, 12), (0, 0), (0, 0)]).reshape(16, 2, 16, 2, 6)

    for name, packing in [
        ("NDC1HWC0", lambda x: channels(x)[:3].transpose(0, 3, 1, 4, 2)),
        ("FRACTAL_Z_3D", lambda x: channels(x).transpose(3, 1, 4, 0, 2)),
    ]:
        statement = f"""
          static constexpr TransDataConfig kThere{{DataFormat::NCDHW, DataFormat::{name}}};
          static constexpr TransDataConfig kBack{{DataFormat::{name}, DataFormat::NCDHW}};
          Layout planar = MakeLayout(MakeShape(3, 20, 2, 2, 3), MakeStride());
          const TransDataParams<decltype(planar), decltype(planar)> params{{planar, planar}};
          TransData<kThere>(y, x, params); TransData<kBack>(w, y, tmp, params)"""
        yield Case(name.lower(), statement, {"x": real(3, 20, 2, 16, dtype=f16)}, {"y": f16, "w": f16}, lambda x, f=packing: (f(x), padded(x[..., :6], 16, 0)))


def best_first(x, index, length):
    order = np.argsort(-x.reshape(-1, length), kind="stable")
    return tuple(np.take_along_axis(each.reshape(-1, length), order, 1) for each in (x, index))


def sorting():
    for dtype, name in (f16, "half"), (f32, "float"):
        given, both = {"x": whole(256, low=-30, high=30, dtype=dtype), "index": whole(256, low=0, high=1 << 30, dtype=u32)}, {"y": dtype, "w": u32}
        start = f"auto a = scratch(2048).ReinterpretCast<{name}>(), b = tmp.ReinterpretCast<{name}>();"
        statement = f"{start} LocalTensor<{name}> c; Concat(c, x, b, 16); Sort<{name}, true>(a, c, index, b, 8); Extract(y, w, a, 8)"
        yield Case(f"sort_{name}", statement, given, both, lambda x, index: best_first(x, index, 256))
        statement = f"""{start} Sort32(a, x, index, 8); uint16_t lengths[] = {{32, 32, 32, 32}};
          const uint32_t n = GetSortOffset<{name}>(32);
          MrgSort(b, {{a, a[n], a[2 * n], a[3 * n]}}, {{lengths, false, 15, 2}}); Extract(y, w, b, 8)"""
        yield Case(f"merge_{name}", statement, given, both, lambda x, index: best_first(x, index, 128))

    def until_exhausted(x, index):
        first, second = best_first(x, index, 32)[0][:2]
        return [32, (second > first[-1]).sum(), 0, 0] if first[-1] >= second[-1] else [(first >= second[-1]).sum(), 32, 0, 0]

    statement = f"""{start} Sort32(a, x, index, 2); uint16_t lengths[] = {{32, 32, 9, 9}}; uint32_t taken[4];
      MrgSort<float, true>(b, {{a, a[64], {{}}, {{}}}}, lengths, taken, 3, 1);
      for (int i = 0; i < 4; ++i) y.SetValue(i, taken[i])"""
    yield Case("merge_stops", statement, given, {"y": i32}, until_exhausted)

    def top_k(x, index, done):
        values, indices = best_first(x, np.tile(index, 3), 64)
        return padded(values[:, :5], 8), padded(np.where(done[:, None], 60, indices[:, :5]), 8)

    given = {"x": whole(3, 64, dtype=f32), "index": whole(64), "done": np.array([False, True, False])}
    statement = "TopK<float, true, true>(y, w, x, index, done, tmp, 5, {}, {3, 64, 60})"
    yield Case("top_k", statement, given, {"y": f32, "w": i32}, top_k)
    statement = "TopK<float, false, false, false, TopKMode::TOPK_NSMALL>(y, w, x, {}, {}, 3, {}, {4, 32, 32}, false)"
    yield Case("bottom_k", statement, {"x": whole(4, 32, dtype=f32)}, {"y": f32, "w": i32}, lambda x: (np.sort(x)[:, :3], np.argsort(x, kind="stable")[:, :3]))


CASES = [case for family in (maths, reductions, softmaxes, norms, quantisation, layouts, sorting) for case in family()]
