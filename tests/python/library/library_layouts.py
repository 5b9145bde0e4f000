"""Quantisation, the calls that move elements and sorting, and what NumPy makes of them."""

import numpy as np
from library_harness import Case, bf16, f16, f32, i8, i32, nz, padded, real, u8, u32, u64, whole


def quantisation():
    # These numbers are exact in half, so the steps in between round nothing.
    x = {"x": (whole(2, 32, low=-400, high=400) / 4).astype(f32)}
    yield Case("quant", "AscendQuant(y, x, 2.0f, 1.0f)", x, {"y": i8}, lambda x: np.rint(2 * x + 1).clip(-128, 127))
    weights = {"scale": whole(32, low=-1, high=1, dtype=f32), "offset": whole(32, low=-9, high=9, dtype=f32)}
    statement = "AscendQuant(y, x, tmp, scale, offset); AscendQuant(w, x, scale, 2.0f, 32, 64)"
    yield Case(
        "quant_channels",
        statement,
        x | weights,
        {"y": i8, "w": i8},
        lambda x, scale, offset: (np.rint(x * scale + offset), np.rint(x * scale + 2)),
    )
    sums = {"x": whole(4, 8), "scale": real(8)}
    yield Case(
        "dequant",
        "AscendDequant(y, x, scale[0], tmp, {4, 8, 5})",
        sums,
        {"y": bf16},
        lambda x, scale: padded((x * scale)[:, :5], 16),
    )
    statement = "AscendDequant(y, x, scale[0], {1, 32, 8}); AscendDequant(w, x, 0.5f, {4, 8, 8})"
    yield Case("dequant_row", statement, sums, {"y": f32, "w": f32}, lambda x, scale: (x * scale, x / 2))
    packed = sums | {"scale": sums["scale"].view(u32).astype(u64) + (1 << 46)}
    yield Case(
        "dequant_packed",
        "AscendDequant(y, x, scale[0], {4, 8, 8})",
        packed,
        {"y": f16},
        lambda x, scale: padded(x * scale.astype(u32).view(f32).astype(float), 16),
    )
    small = {"x": whole(4, 64, dtype=i8), "scale": real(2, 64, dtype=f16), "offset": real(2, 64, dtype=f16)}
    statement = "AscendAntiQuant<int8_t, half, false>(y, x, offset, scale, 4, {2, 64, 2, 64})"
    yield Case(
        "antiquant",
        statement,
        small,
        {"y": f16},
        lambda x, scale, offset: (x + offset.repeat(2, 0)) * scale.repeat(2, 0),
    )
    statement = (
        "AscendAntiQuant<int8_t, half, true>(y, x, scale, tmp, 64, {4, 2, 4, 2}); "
        "AscendAntiQuant<int8_t, bfloat16_t, false>(w, x, 1, 0.5, 4)"
    )
    yield Case(
        "antiquant_transposed",
        statement,
        small,
        {"y": f16, "w": bf16},
        lambda x, scale, offset: (x * scale[0, :8].reshape(4, 2).repeat(32, 1), (x + 1.0) / 2),
    )


def layouts():
    statement = (
        "uint32_t to[] = {5, 8}, row[] = {1, 8}, ragged[] = {8, 5}, column[] = {8, 1};"
        "Broadcast<float, 2, 0>(y, x, to, row); BroadCast<float, 2, 1>(w, x, ragged, column, tmp);"
        "Broadcast<float, 1, 0>(v, x, to, row)"
    )
    yield Case(
        "broadcast",
        statement,
        {"x": real(8)},
        dict.fromkeys("ywv", f32),
        lambda x: (np.tile(x, 5), x.repeat(5), x[:1].repeat(5)),
    )
    statement = """
      const auto layout = MakeLayout(MakeShape(MakeShape(2, 3), 4), MakeStride(MakeStride(4, 8), 1));
      Coord<Coord<int, int>, int> last = MakeCoord(MakeCoord(1, 2), Std::forward<int>(3));
      Arange<int32_t>(y, layout(Std::move(last)), Crd2Idx(MakeCoord(MakeCoord(0, 1), 0), layout), 2)"""
    yield Case("offsets", statement, {}, {"y": i32}, lambda: np.array([23, 31]))
    statement = "Arange(y, 1.5f, 0.1f, 70); ArithProgression(w, -3, 2, 5)"
    yield Case(
        "progressions", statement, {}, {"y": f32, "w": i32}, lambda: (1.5 + 0.1 * np.arange(70), np.arange(-3, 7, 2))
    )
    masked = {"x": real(3, 16), "mask": whole(3, 32, low=0, high=1, dtype=bool)}
    statement = "Select(y, x, 9.0f, mask, tmp, {3, 16, 32}); SelectWithBytesMask(w, 9.0f, x, mask, tmp, {3, 16, 32})"
    yield Case(
        "by_bytes",
        statement,
        masked,
        {"y": f32, "w": f32},
        lambda x, mask: (np.where(mask[:, :16], 9, x), np.where(mask[:, :16], x, 9)),
    )
    masked = masked | {"mask": masked["mask"].astype(u8), "bits": whole(6, low=0, high=255, dtype=u8)}
    statement = "DropOut(y, x, mask, 0.8f, {3, 16, 32}); DropOut(w, x, bits, tmp, 0.8f, {3, 16, 2})"
    yield Case(
        "dropout",
        statement,
        masked,
        {"y": f32, "w": f32},
        lambda x, mask, bits: (x * mask[:, :16] / 0.8, x.ravel() * np.unpackbits(bits, bitorder="little") / 0.8),
    )
    host = "PadTiling", "PadTilingFunc(of({8, 5}), of({8, 5}), 4096, 4, tiling)"
    yield Case(
        "pad",
        "Pad(y, x, {1, 2, -4}, tiling)",
        {"x": real(8, 5)},
        {"y": f32},
        lambda x: np.pad(x, [(0, 0), (1, 2)], constant_values=-4),
        host,
    )
    yield Case(
        "pad_aligned",
        "Pad(y, x, {0, 3, 1}, tmp, {4, 16, 13})",
        {"x": real(4, 16)},
        {"y": f32},
        lambda x: padded(x[:, :13], 16, 1),
    )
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
        yield Case(
            name.lower(),
            statement,
            {"x": real(3, 20, 2, 16, dtype=f16)},
            {"y": f16, "w": f16},
            lambda x, f=packing: (f(x), padded(x[..., :6], 16, 0)),
        )


def best_first(x, index, length):
    order = np.argsort(-x.reshape(-1, length), kind="stable")
    return tuple(np.take_along_axis(each.reshape(-1, length), order, 1) for each in (x, index))


def sorting():
    for dtype, name in (f16, "half"), (f32, "float"):
        given, both = (
            {"x": whole(256, low=-30, high=30, dtype=dtype), "index": whole(256, low=0, high=1 << 30, dtype=u32)},
            {"y": dtype, "w": u32},
        )
        start = f"auto a = scratch(2048).ReinterpretCast<{name}>(), b = tmp.ReinterpretCast<{name}>();"
        statement = (
            f"{start} LocalTensor<{name}> c; Concat(c, x, b, 16); "
            f"Sort<{name}, true>(a, c, index, b, 8); Extract(y, w, a, 8)"
        )
        yield Case(f"sort_{name}", statement, given, both, lambda x, index: best_first(x, index, 256))
        statement = f"""{start} Sort32(a, x, index, 8); uint16_t lengths[] = {{32, 32, 32, 32}};
          const uint32_t n = GetSortOffset<{name}>(32);
          MrgSort(b, {{a, a[n], a[2 * n], a[3 * n]}}, {{lengths, false, 15, 2}}); Extract(y, w, b, 8)"""
        yield Case(f"merge_{name}", statement, given, both, lambda x, index: best_first(x, index, 128))

    def until_exhausted(x, index):
        first, second = best_first(x, index, 32)[0][:2]
        return (
            [32, (second > first[-1]).sum(), 0, 0]
            if first[-1] >= second[-1]
            else [(first >= second[-1]).sum(), 32, 0, 0]
        )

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
    yield Case(
        "bottom_k",
        statement,
        {"x": whole(4, 32, dtype=f32)},
        {"y": f32, "w": i32},
        lambda x: (np.sort(x)[:, :3], np.argsort(x, kind="stable")[:, :3]),
    )


CASES = [*quantisation(), *layouts(), *sorting()]
