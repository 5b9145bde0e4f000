// How much scratch space each call needs. The reference gives no formulas, so these are a model: one repeat at least,
// and at most as much as the data.
#pragma once

#include "tileprobe/library/host/shapes.h"
#include "tileprobe/library/options.h"
#include "tiling/platform/platform_ascendc.h"

namespace tileprobe {

constexpr uint32_t kLeastScratch = 256;

inline uint32_t most_scratch(uint32_t count, uint32_t type_size) {
  return count == 0 || type_size == 0 ? kLeastScratch
                                      : (count * type_size + kLeastScratch - 1) / kLeastScratch * kLeastScratch;
}

inline bool scratch_range(uint32_t count, uint32_t type_size, uint32_t& most, uint32_t& least) {
  most = most_scratch(count, type_size);
  least = kLeastScratch;
  return true;
}

}  // namespace tileprobe

#define TILEPROBE_SHAPE const TensorShape& shape
#define TILEPROBE_SIZED TILEPROBE_SHAPE, uint32_t size
#define TILEPROBE_PLATFORM const platform_ascendc::PlatformAscendC&
#define TILEPROBE_LIMITS uint32_t &most, uint32_t &least

// The parameters have a `shape`, and the `size` of an element. Those without a name change nothing here.
#define TILEPROBE_RANGE_OF(Name, count, size, ...) \
  inline bool Get##Name##MaxMinTmpSize(__VA_ARGS__) { return tileprobe::scratch_range(count, size, most, least); }
#define TILEPROBE_RANGE(Name, ...) TILEPROBE_RANGE_OF(Name, tileprobe::elements_of(shape), size, __VA_ARGS__)
#define TILEPROBE_FLOAT_RANGE(Name, ...) TILEPROBE_RANGE_OF(Name, tileprobe::elements_of(shape), 4, __VA_ARGS__)
#define TILEPROBE_EACH_END(Name, size, ...)                                               \
  inline uint32_t Get##Name##MinTmpSize(__VA_ARGS__) { return tileprobe::kLeastScratch; } \
  inline uint32_t Get##Name##MaxTmpSize(__VA_ARGS__) {                                    \
    return tileprobe::most_scratch(tileprobe::elements_of(shape), size);                  \
  }
#define TILEPROBE_FACTOR(Name, ...)                                                           \
  inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__ uint32_t& copies, uint32_t& extra) { \
    copies = 1;                                                                               \
    extra = 0;                                                                                \
  }
#define TILEPROBE_USUAL(Name) \
  TILEPROBE_RANGE(Name, TILEPROBE_SIZED, bool, TILEPROBE_LIMITS) TILEPROBE_FACTOR(Name, uint32_t, )
#define TILEPROBE_BY_PATTERN(Name) \
  TILEPROBE_FLOAT_RANGE(Name, TILEPROBE_SHAPE, TensorDataType, ReducePattern, bool, bool, TILEPROBE_LIMITS)
#define TILEPROBE_SELECTION const TensorShape &, const TensorShape &, uint32_t size, TILEPROBE_SHAPE, uint32_t, bool
#define TILEPROBE_ANTIQUANT TILEPROBE_SHAPE, const TensorShape&, bool, TensorDataType, TensorDataType
#define TILEPROBE_NONE(Function, ...) \
  inline void Function(__VA_ARGS__ TILEPROBE_LIMITS) { most = least = 0; }

namespace AscendC {

// clang-format off
TILEPROBE_USUAL(Sin) TILEPROBE_USUAL(Cos) TILEPROBE_USUAL(Tan)
TILEPROBE_USUAL(Asin) TILEPROBE_USUAL(Acos) TILEPROBE_USUAL(Atan)
TILEPROBE_USUAL(Sinh) TILEPROBE_USUAL(Cosh) TILEPROBE_USUAL(Tanh)
TILEPROBE_USUAL(Asinh) TILEPROBE_USUAL(Acosh) TILEPROBE_USUAL(Atanh)
TILEPROBE_USUAL(Erf) TILEPROBE_USUAL(Erfc) TILEPROBE_USUAL(Lgamma) TILEPROBE_USUAL(Digamma)
TILEPROBE_USUAL(Exp) TILEPROBE_USUAL(Log) TILEPROBE_USUAL(Log2) TILEPROBE_USUAL(Log10)
TILEPROBE_USUAL(Floor) TILEPROBE_USUAL(Ceil) TILEPROBE_USUAL(Trunc) TILEPROBE_USUAL(Frac)
TILEPROBE_USUAL(Sign) TILEPROBE_USUAL(Fmod) TILEPROBE_USUAL(Xor) TILEPROBE_USUAL(Clamp) TILEPROBE_USUAL(Axpy)
TILEPROBE_USUAL(Sigmoid) TILEPROBE_USUAL(GeGLU) TILEPROBE_USUAL(ReGlu)
TILEPROBE_USUAL(LayerNorm) TILEPROBE_USUAL(LayerNormGrad) TILEPROBE_USUAL(LayerNormGradBeta)
TILEPROBE_USUAL(WelfordFinalize) TILEPROBE_USUAL(ReduceXorSum) TILEPROBE_USUAL(DropOut)

TILEPROBE_BY_PATTERN(ReduceSum) TILEPROBE_BY_PATTERN(ReduceMean) TILEPROBE_BY_PATTERN(ReduceProd)
TILEPROBE_BY_PATTERN(ReduceMax) TILEPROBE_BY_PATTERN(ReduceMin)
TILEPROBE_BY_PATTERN(ReduceAny) TILEPROBE_BY_PATTERN(ReduceAll)

TILEPROBE_RANGE(Round, TILEPROBE_PLATFORM, TILEPROBE_SIZED, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE(Gelu, TILEPROBE_SIZED, TILEPROBE_LIMITS)
TILEPROBE_RANGE(SwiGLU, TILEPROBE_SIZED, TILEPROBE_LIMITS, bool = false)
TILEPROBE_RANGE(CumSum, TILEPROBE_SIZED, bool, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE(SoftMaxFlashV3, TILEPROBE_SIZED, uint32_t, TILEPROBE_LIMITS, bool, bool = false)
TILEPROBE_RANGE(LayerNorm, TILEPROBE_SIZED, bool, bool, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE(Normalize, TILEPROBE_SIZED, uint32_t, bool, bool, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE(DeepNorm, TILEPROBE_SIZED, bool, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE(GroupNorm, TILEPROBE_SIZED, bool, uint32_t, TILEPROBE_LIMITS)
TILEPROBE_RANGE(BatchNorm, const TensorShape&, TILEPROBE_SIZED, bool, TILEPROBE_LIMITS, bool = false)
TILEPROBE_RANGE(RmsNorm, TILEPROBE_SIZED, TILEPROBE_LIMITS, bool = false)
TILEPROBE_RANGE(WelfordUpdate, TILEPROBE_SIZED, uint32_t, bool, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE(AscendQuant, TILEPROBE_SIZED, TILEPROBE_LIMITS)
TILEPROBE_RANGE(AscendDequant, TILEPROBE_SIZED, TILEPROBE_LIMITS)
TILEPROBE_RANGE(BroadCast, TILEPROBE_PLATFORM, const TensorShape&, TILEPROBE_SIZED, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE(Pad, TILEPROBE_SIZED, TILEPROBE_LIMITS)
TILEPROBE_RANGE(UnPad, TILEPROBE_PLATFORM, TILEPROBE_SIZED, TILEPROBE_LIMITS)
TILEPROBE_RANGE(Transpose, TILEPROBE_SIZED, uint32_t, TILEPROBE_LIMITS)
TILEPROBE_RANGE(ConfusionTranspose, TILEPROBE_SIZED, uint32_t, TILEPROBE_LIMITS)
TILEPROBE_RANGE(Select, TILEPROBE_SELECTION, TILEPROBE_LIMITS)
TILEPROBE_RANGE(SelectWithBytesMask, TILEPROBE_SELECTION, TILEPROBE_LIMITS)
TILEPROBE_FLOAT_RANGE(AscendAntiQuant, TILEPROBE_ANTIQUANT, TILEPROBE_LIMITS)
TILEPROBE_FLOAT_RANGE(TransData, TILEPROBE_PLATFORM, TILEPROBE_SHAPE, const TensorShape&, TensorDataType,
                      const TransDataConfig&, TILEPROBE_LIMITS)
TILEPROBE_RANGE_OF(Power, tileprobe::elements_of(tileprobe::elements_of(shape) > 1 ? shape : exponents), size,
                   TILEPROBE_SHAPE, const TensorShape& exponents, bool, uint32_t size, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE_OF(Sum, count, size, uint32_t count, uint32_t size, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE_OF(Mean, count, size, uint32_t count, uint32_t, uint32_t size, bool, TILEPROBE_LIMITS)
TILEPROBE_RANGE_OF(TopK, count, 8, TILEPROBE_PLATFORM, int32_t count, int32_t, bool, bool, TopKMode, bool, uint32_t,
                   TILEPROBE_LIMITS)

TILEPROBE_EACH_END(Gelu, size, TILEPROBE_SIZED)
TILEPROBE_EACH_END(DropOut, size, TILEPROBE_SIZED, bool)
TILEPROBE_EACH_END(SoftMax, size, TILEPROBE_SIZED, bool)
TILEPROBE_EACH_END(LogSoftMax, size, TILEPROBE_SIZED, bool)
TILEPROBE_EACH_END(SoftMaxGrad, size, TILEPROBE_SIZED, bool, bool)
TILEPROBE_EACH_END(SoftMaxFlash, size, TILEPROBE_SIZED, bool, bool)
TILEPROBE_EACH_END(SoftMaxFlashV2, size, TILEPROBE_SIZED, uint32_t, bool, bool = false, bool = false)
TILEPROBE_EACH_END(Select, size, TILEPROBE_SELECTION)
TILEPROBE_EACH_END(SelectWithBytesMask, size, TILEPROBE_SELECTION)
TILEPROBE_EACH_END(AscendAntiQuant, 4, TILEPROBE_ANTIQUANT)

TILEPROBE_FACTOR(Round, TILEPROBE_PLATFORM, uint32_t, )
TILEPROBE_FACTOR(Power, bool, bool, bool, uint32_t, )
TILEPROBE_FACTOR(SwiGLU, uint32_t, )
TILEPROBE_FACTOR(Mean, uint32_t, )
TILEPROBE_FACTOR(AscendQuant, )
TILEPROBE_FACTOR(AscendDequant, const TensorShape&, )
TILEPROBE_FACTOR(AscendAntiQuant, TILEPROBE_ANTIQUANT, )

TILEPROBE_NONE(GetSiluTmpSize, const TensorShape&, uint32_t, bool, )
TILEPROBE_NONE(GetSwishTmpSize, const TensorShape&, uint32_t, bool, )
TILEPROBE_NONE(GetArangeMaxMinTmpSize, )
TILEPROBE_NONE(GetArithProgressionMaxMinTmpSize, )
    // clang-format on

    inline uint32_t GetConcatTmpSize(TILEPROBE_PLATFORM, uint32_t /*count*/, uint32_t /*type_size*/) {
  return 0;
}

/// A second list of pairs, to merge into.
inline uint32_t GetSortTmpSize(TILEPROBE_PLATFORM, uint32_t count, uint32_t /*type_size*/) {
  return tileprobe::most_scratch(count, 8);
}

inline void GetSortMaxMinTmpSize(TILEPROBE_SHAPE, TensorDataType /*value_type*/, TensorDataType /*index_type*/,
                                 bool /*reuses_source*/, const SortConfig& /*config*/, TILEPROBE_LIMITS) {
  most = least = tileprobe::most_scratch(tileprobe::elements_of(shape), 8);
}

}  // namespace AscendC

#undef TILEPROBE_NONE
#undef TILEPROBE_ANTIQUANT
#undef TILEPROBE_SELECTION
#undef TILEPROBE_BY_PATTERN
#undef TILEPROBE_USUAL
#undef TILEPROBE_FACTOR
#undef TILEPROBE_EACH_END
#undef TILEPROBE_FLOAT_RANGE
#undef TILEPROBE_RANGE
#undef TILEPROBE_RANGE_OF
#undef TILEPROBE_LIMITS
#undef TILEPROBE_PLATFORM
#undef TILEPROBE_SIZED
#undef TILEPROBE_SHAPE
