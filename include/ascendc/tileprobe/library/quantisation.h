// From floats to small integers, and back.
#pragma once

#include "tileprobe/library/call.h"

#define TILEPROBE_QUANT(After, ...)                                                                                 \
  TILEPROBE_WITH_SCRATCH(                                                                                           \
      AscendQuant, (typename T, bool kReuses = false, const AscendQuantConfig& kConfig = ASCEND_QUANT_DEFAULT_CFG), \
      (tileprobe::Ub<int8_t> dst, tileprobe::Ub<T> src), After, __VA_ARGS__)
#define TILEPROBE_OR_CONFIG(count, field) \
  kConfig.field != 0 ? int64_t{kConfig.field} : int64_t { count }
#define TILEPROBE_QUANT_COUNTS(count, channels) \
  {TILEPROBE_OR_CONFIG(count, calcCount), TILEPROBE_OR_CONFIG(channels, scaleCount)}

#define TILEPROBE_DEQUANT(Scale, argument)                                                                           \
  TILEPROBE_WITH_SCRATCH(                                                                                            \
      AscendDequant, (typename T, typename S, DeQuantMode kMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW),             \
      (tileprobe::Ub<T> dst, tileprobe::Ub<int32_t> src, Scale scale), (DequantParams params), {dst, src, argument}, \
      {params.m, params.calCount, params.n, kMode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW})

#define TILEPROBE_ANTIQUANT(Weights, ...)                                                             \
  TILEPROBE_WITH_SCRATCH(AscendAntiQuant, (typename S, typename T, bool kIsTransposed),               \
                         (tileprobe::Ub<T> dst, tileprobe::Ub<S> src, TILEPROBE_LIST Weights),        \
                         (uint32_t k, const AntiQuantShapeInfo& shape = {}), {dst, src, __VA_ARGS__}, \
                         {src.GetSize(), k, kIsTransposed, tileprobe::groups_of(scale, shape, kIsTransposed)})

namespace AscendC {

struct AscendQuantConfig {
  uint32_t calcCount = 0;
  uint32_t offsetCount = 0;
  uint32_t scaleCount = 0;
  uint32_t workLocalSize = 0;
};

inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {};

enum class DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
  uint32_t m;
  uint32_t n;
  uint32_t calCount;
};

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0;
  uint32_t offsetWidth = 0;
  uint32_t scaleHeight = 0;
  uint32_t scaleWidth = 0;
};

}  // namespace AscendC

namespace tileprobe {

/// How many scales each channel has along k.
template <typename Scale>
int64_t groups_of(const Scale& scale, const AscendC::AntiQuantShapeInfo& shape, bool is_transposed) {
  if constexpr (std::is_base_of_v<LocalHandle, Scale>) {
    const uint32_t given = is_transposed ? shape.scaleWidth : shape.scaleHeight;
    if (given != 0) return given;
    if (scale.shape.shapeDim == 2) return scale.shape.shape[is_transposed ? 1 : 0];
  }
  return 1;
}

}  // namespace tileprobe

namespace AscendC {

// clang-format off
TILEPROBE_QUANT((float scale, float offset, int64_t count = tileprobe::abi::kWholeTensor),
    {dst, src, tileprobe::scalar_argument(scale), tileprobe::scalar_argument(offset)}, TILEPROBE_QUANT_COUNTS(count, 1))
TILEPROBE_QUANT((tileprobe::Ub<T> scale, tileprobe::Exactly<T> offset),
    {dst, src, scale, tileprobe::scalar_argument(offset)}, TILEPROBE_QUANT_COUNTS(src.GetSize(), scale.GetSize()))
TILEPROBE_QUANT((tileprobe::Ub<T> scale, tileprobe::Exactly<T> offset, uint32_t channels, uint32_t count),
    {dst, src, scale, tileprobe::scalar_argument(offset)}, TILEPROBE_QUANT_COUNTS(count, channels))
TILEPROBE_QUANT((tileprobe::Ub<T> scale, tileprobe::Ub<T> offset),
    {dst, src, scale, offset}, TILEPROBE_QUANT_COUNTS(src.GetSize(), scale.GetSize()))
TILEPROBE_QUANT((tileprobe::Ub<T> scale, tileprobe::Ub<T> offset, uint32_t channels, uint32_t /*offsets*/, uint32_t count),
    {dst, src, scale, offset}, TILEPROBE_QUANT_COUNTS(count, channels))

TILEPROBE_DEQUANT(tileprobe::Ub<S>, scale)
TILEPROBE_DEQUANT(S, tileprobe::scalar_argument(scale))
TILEPROBE_WITH_SCRATCH(AscendDequant, (typename T, typename S, DeQuantMode kMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW),
    (tileprobe::Ub<T> dst, tileprobe::Ub<int32_t> src, tileprobe::Ub<S> scale), (uint32_t count = 0),
    {dst, src, scale},
    {1, count != 0 ? count : scale.GetSize(), src.GetSize(), kMode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW})

TILEPROBE_ANTIQUANT((tileprobe::Ub<T> offset, tileprobe::Ub<T> scale), scale, offset)
TILEPROBE_ANTIQUANT((tileprobe::Ub<T> scale), scale)
TILEPROBE_ANTIQUANT((tileprobe::Exactly<T> offset, tileprobe::Exactly<T> scale),
    tileprobe::scalar_argument(scale), tileprobe::scalar_argument(offset))
// clang-format on

template <typename S, typename T, bool kIsTransposed>
void AscendAntiQuant(tileprobe::Ub<T> dst, tileprobe::Ub<S> src, tileprobe::Exactly<T> scale,
                     tileprobe::Ub<uint8_t> scratch, uint32_t k, const AntiQuantShapeInfo& /*shape*/ = {}) {
  tileprobe::library_call("AscendAntiQuant", scratch, {dst, src, tileprobe::scalar_argument(scale)},
                          {src.GetSize(), k, kIsTransposed, 1});
}

}  // namespace AscendC

#undef TILEPROBE_ANTIQUANT
#undef TILEPROBE_DEQUANT
#undef TILEPROBE_QUANT_COUNTS
#undef TILEPROBE_OR_CONFIG
#undef TILEPROBE_QUANT
