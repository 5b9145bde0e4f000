"""Softmax and the norms, and what NumPy makes of them."""

import numpy as np
from library_harness import Case, f16, f32, i32, nz, padded, real


def blocks(column, width=8):
    return np.repeat(column.reshape(-1, 1), width, 1)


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
    yield Case(
        "padded_rows", "SoftMax(y, sum, max, x, tmp, tiling, {6, 24, 6, 19})", x, three, lambda x: softmax(x, 19), host
    )
    yield Case("shape_of_tiling", "SoftMax(x, x, tiling)", x, {"x": f32}, lambda x: softmax(x)[0], host)
    statement = "uint32_t shape[] = {2, 3, 24}; x.SetShapeInfo({3, shape}); SoftMax(y, x, tmp, SoftMaxTiling())"
    yield Case("shape_of_tensor", statement, x, {"y": f32}, lambda x: softmax(x)[0])
    mixed = "SoftMax<half, false, false, true>(y, sum, max, x, SoftMaxTiling(), {16, 32, 16, 32})"
    yield Case(
        "fractals",
        mixed,
        {"x": real(2, 16, 16, dtype=f16)},
        three | {"y": f16},
        lambda x: (nz((found := softmax(np.hstack(x)))[0]), *found[1:]),
    )
    shape = "{6, 24, 6, 24}"
    yield Case(
        "logs",
        f"LogSoftMax(y, sum, max, x, tmp, LogSoftMaxTiling(), {shape})",
        x,
        three,
        lambda x: (np.log10(softmax(x)[0]), *softmax(x)[1:]),
    )
    old = x | {"old_sum": blocks(real(6, low=1, high=9)), "old_max": blocks(real(6, low=2, high=6))}
    yield Case(
        "simple",
        f"SimpleSoftMax(y, old_sum, old_max, x, SoftMaxTiling(), {shape})",
        old,
        {"y": f32},
        lambda x, old_sum, old_max: np.exp(x - old_max[:, :1]) / old_sum[:, :1],
    )
    four, operands = three | {"scale": f32}, "y, sum, max, x, scale, old_sum, old_max"
    yield Case(
        "flash_1",
        f"SoftmaxFlash({operands}, SoftMaxTiling(), true, {shape})",
        old,
        four,
        lambda **given: flash(**given, divides=True),
    )
    yield Case("flash_2", f"SoftmaxFlashV2<float, true>({operands}, tmp, SoftMaxTiling(), {shape})", old, four, flash)
    first = f"SoftmaxFlashV2(y, sum, max, x, x, x, x, SoftMaxFlashV2TilingFunc({shape}, 4, 4, 256))"
    yield Case("flash_first", first, x, three, lambda x: (np.exp(x - x.max(1, keepdims=True)), *softmax(x)[1:]))
    compact = (
        "static constexpr SoftmaxConfig kCompact{false, 6, 24, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};"
        "SoftmaxFlashV2<float, true, false, false, false, kCompact>("
        "y, own, sum, max, x, scale, old_sum, old_max, SoftMaxTiling())"
    )
    columns = old | {name: old[name][:, :1] for name in ("old_sum", "old_max")}
    yield Case(
        "flash_compact",
        compact,
        columns,
        four | {"own": f32},
        lambda x, **rest: (*flash(x, **rest, copies=1), x.max(1)),
    )
    third = {
        "x": real(8, 512, dtype=f16),
        "old_mean": blocks(real(8) / 20),
        "old_sum": blocks(real(8) + 9),
        "old_max": blocks(real(8) + 5),
    }
    statement = (
        "SoftmaxFlashV3<half, float, true>(y, mean, sum, max, x, scale, old_mean, old_sum, old_max, "
        "SoftMaxTiling(), {8, 512, 8, 512, 2, 8, 0.9375f})"
    )
    yield Case("flash_3", statement, third, three | {"y": f16, "scale": f16, "mean": f32}, flash_v3, error=32)
    statement = (
        f"SoftmaxGrad(y, dy, x, SoftMaxTiling(), false, {shape}); "
        f"SoftmaxGradFront(front, dy, x, tmp, SoftMaxTiling(), {shape})"
    )
    yield Case(
        "gradient",
        statement,
        x | {"dy": real(6, 24)},
        {"y": f32, "front": f32},
        lambda x, dy: ((dy - (dy * x).sum(1, keepdims=True)) * x, blocks((dy * x).sum(1))),
    )
    statement = (
        f"if (!AdjustSoftMaxRes(x, max, 0xFF7FFFFF, 0.5f, {shape}) || "
        f"AdjustSoftMaxRes(x, max, 1, 0.0f, {shape})) Trap()"
    )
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
    statement = (
        f"static constexpr LayerNormConfig kNoBeta{{true}}; "
        f"LayerNorm<float, half, false, kNoBeta>({operands}, 0.01f, {{6, 20, 32}}, {{}})"
    )
    yield Case(
        "layer_norm_rstd",
        statement,
        given | {"x": real(6, 32, dtype=f16)},
        three | {"y": f16},
        lambda x, gamma, beta: (
            padded(standardised(x[:, :20]) * gamma[:20], 32),
            x[:, :20].mean(1),
            (x[:, :20].var(1) + 0.01) ** -0.5,
        ),
    )
    statement = "Normalize(y, rstd, mean, var, x, gamma, beta, 0.01f, {6, 24, 24})"
    yield Case(
        "normalize",
        statement,
        given | {"mean": real(6, 1), "var": real(6, 1) + 5},
        {"y": f32, "rstd": f32},
        lambda x, gamma, beta, mean, var: ((x - mean) / np.sqrt(var + 0.01) * gamma + beta, (var + 0.01) ** -0.5),
    )
    deep = "DeepNormTiling", "GetDeepNormTilingInfo(of({2, 3, 24}), of({2, 3, 24}), 4096, 4, false, false, tiling)"
    yield Case(
        "deep_norm",
        "DeepNorm(y, mean, var, x, z, beta, gamma, 0.3f, 0.01f, tiling)",
        given | {"z": real(6, 24)},
        three,
        lambda x, z, **weights: layer_norm(0.3 * x + z, **weights),
        deep,
    )
    rms = "RmsNormTiling", "GetRmsNormTilingInfo(of({2, 3, 24}), of({2, 3, 20}), 4096, 4, tiling)"
    yield Case(
        "rms_norm",
        "RmsNorm(y, x, gamma, 0.01f, tiling)",
        given,
        {"y": f32},
        lambda x, gamma, beta: x / np.sqrt((x[:, :20] ** 2).mean(1, keepdims=True) + 0.01) * gamma,
        rms,
    )
    batch = "BatchNormTiling", "GetBatchNormNDTilingInfo(of({8, 3, 8}), of({6, 3, 8}), 4096, 4, false, tiling)"
    yield Case(
        "batch_norm",
        f"BatchNorm({operands}, 0.01f, tiling)",
        given,
        three,
        lambda x, gamma, beta: (standardised(x, 0) * gamma[:6, None] + beta[:6, None], x.mean(0), x.var(0)),
        batch,
    )

    def group_norm(x, gamma, beta):
        groups = x[..., :6].reshape(2, 2, -1)
        y = standardised(groups).reshape(2, 6, 6) * gamma[:6, None] + beta[:6, None]
        return padded(y, 8), groups.mean(2), groups.var(2)

    group = "GroupNormTiling", "GetGroupNormNDTilingInfo(of({2, 6, 2, 3}), 4096, 4, false, 2, tiling)"
    yield Case(
        "group_norm",
        f"GroupNorm({operands}, tmp, 0.01f, tiling)",
        given | {"x": real(2, 6, 8)},
        three,
        group_norm,
        group,
    )
    statement = (
        "LayerNorm(y, mean, var, x, gamma, gamma, 0.01f, tiling);"
        "LayerNormGrad(dx, y, dy, x, var, mean, gamma, 0.01f, {0, 2, 3, 24, 24});"
        "LayerNormGradBeta(dgamma, dbeta, y, dy, tmp, {0, 2, 3, 24, 24})"
    )
    results = dict.fromkeys(["dx", "y", "mean", "var", "dgamma", "dbeta"], f32)
    yield Case(
        "norm_gradients",
        statement,
        {"x": given["x"], "gamma": given["gamma"], "dy": real(6, 24)},
        results,
        norm_gradients,
        host,
    )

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
        yield Case(
            f"welford_{name}",
            statement,
            inputs,
            moments,
            lambda x, counts, n=count: (x[:n].mean(), x[:n].var()),
            None,
            1e-6,
        )


CASES = [*softmaxes(), *norms()]
