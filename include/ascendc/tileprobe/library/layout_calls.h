// Calls that only make, choose or move elements.
#pragma once

#include "tileprobe/library/call.h"
#include "tileprobe/library/layout.h"
#include "tileprobe/library/options.h"
#include "tileprobe/library/tilings.h"
#include "tileprobe/rearrange.h"

// Each of these has an older name too.
#define TILEPROBE_BROADCAST(Name)                                                                                    \
  template <typename T, int32_t kRank, int32_t kAxis, bool kReuses = false>                                          \
  void Name(tileprobe::Ub<T> dst, tileprobe::Ub<T> src, const uint32_t to[], const uint32_t from[],                  \
            const tileprobe::abi::Argument& scratch = {}) {                                                          \
    tileprobe::library_call(                                                                                         \
        #Name, scratch, {dst, src},                                                                                  \
        {kRank == 1 ? 1 : to[0], to[kRank - 1], kRank == 1 ? 1 : from[0], from[kRank - 1], kRank == 1 ? 1 : kAxis}); \
  }

#define TILEPROBE_ARANGE(Name)                                                                                     \
  template <typename T>                                                                                            \
  void Name(tileprobe::Ub<T> dst, tileprobe::Exactly<T> first, tileprobe::Exactly<T> step, int32_t count) {        \
    tileprobe::library_call(#Name, {}, {dst, tileprobe::scalar_argument(first), tileprobe::scalar_argument(step)}, \
                            {count});                                                                              \
  }

#define TILEPROBE_SELECT_FORM(Name, Left, Right, ...)                                                           \
  template <typename T, typename U, bool kReusesMask = true>                                                    \
  void Name(tileprobe::Ub<T> dst, Left src0, Right src1, tileprobe::Ub<U> mask, tileprobe::Ub<uint8_t> scratch, \
            const SelectWithBytesMaskShapeInfo& info) {                                                         \
    tileprobe::library_call(#Name, scratch, {dst, __VA_ARGS__, mask},                                           \
                            {info.firstAxis, info.srcLastAxis, info.maskLastAxis});                             \
  }
#define TILEPROBE_SELECT(Name)                                                                                 \
  TILEPROBE_SELECT_FORM(Name, tileprobe::Ub<T>, tileprobe::Exactly<T>, src0, tileprobe::scalar_argument(src1)) \
  TILEPROBE_SELECT_FORM(Name, tileprobe::Exactly<T>, tileprobe::Ub<T>, tileprobe::scalar_argument(src0), src1)

#define TILEPROBE_TRANSPOSE(Name)                                                                  \
  TILEPROBE_WITH_SCRATCH(Name, (typename T), (tileprobe::Ub<T> dst, tileprobe::Ub<T> src),         \
                         (TransposeType type, const ConfusionTransposeTiling& tiling), {dst, src}, \
                         {static_cast<int64_t>(type), tiling.param1, tiling.param2, tiling.param3, tiling.param4})

namespace AscendC {

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0;
  uint32_t srcLastAxis = 0;
  uint32_t maskLastAxis = 0;
};

struct DropOutShapeInfo {
  uint32_t firstAxis = 0;
  uint32_t srcLastAxis = 0;
  uint32_t maskLastAxis = 0;
};

struct PadParams {
  uint16_t leftPad = 0;
  uint16_t rightPad = 0;
  int32_t padValue = 0;
};

struct UnPadParams {
  uint16_t leftPad = 0;
  uint16_t rightPad = 0;
};

template <typename From, typename To>
struct TransDataParams {
  From srcLayout;
  To dstLayout;
};

template <const TransDataConfig& kConfig, typename T, typename From, typename To>
void TransData(tileprobe::Ub<T> dst, tileprobe::Ub<T> src, const tileprobe::abi::Argument& scratch,
               const TransDataParams<From, To>& params) {
  constexpr bool kPacks = kConfig.srcFormat == DataFormat::NCDHW;
  const auto size = [&](auto axis) -> int64_t {
    if constexpr (kPacks) {
      return Std::get<axis.value>(params.srcLayout.GetShape());
    } else {
      return Std::get<axis.value>(params.dstLayout.GetShape());
    }
  };
  tileprobe::library_call(
      "TransData", scratch, {dst, src},
      {size(Std::Int<0>()), size(Std::Int<1>()), size(Std::Int<2>()), size(Std::Int<3>()) * size(Std::Int<4>()), kPacks,
       (kPacks ? kConfig.dstFormat : kConfig.srcFormat) == DataFormat::FRACTAL_Z_3D});
}

template <const TransDataConfig& kConfig, typename T, typename From, typename To>
void TransData(tileprobe::Ub<T> dst, tileprobe::Ub<T> src, const TransDataParams<From, To>& params) {
  TransData<kConfig>(dst, src, {}, params);
}

template <typename T>
void Fill(const GlobalTensor<T>& target, uint64_t count, tileprobe::Exactly<T> value) {
  tileprobe::abi::tileprobe_fill_global("Fill", target.place, static_cast<int64_t>(count),
                                        tileprobe::bits_of_value(value));
}

// clang-format off
TILEPROBE_BROADCAST(Broadcast)
TILEPROBE_BROADCAST(BroadCast)
TILEPROBE_ARANGE(Arange)
TILEPROBE_ARANGE(ArithProgression)
TILEPROBE_SELECT(Select)
TILEPROBE_SELECT(SelectWithBytesMask)
TILEPROBE_TRANSPOSE(Transpose)
TILEPROBE_TRANSPOSE(ConfusionTranspose)

TILEPROBE_WITH_SCRATCH(DropOut, (typename T, bool kInitialises = false, uint32_t kMode = 0),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> src, tileprobe::Ub<uint8_t> mask), (float kept, const DropOutShapeInfo& info),
    {dst, src, mask, tileprobe::scalar_argument(kept)}, {info.firstAxis, info.srcLastAxis, info.maskLastAxis, kMode})

TILEPROBE_WITH_SCRATCH(Pad, (typename T),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> src, const PadParams& params), (const PadTiling& tiling),
    {dst, src, tileprobe::scalar_argument(params.padValue)},
    {tiling.srcHeight, tiling.srcWidth, tiling.srcOriWidth, params.leftPad, params.rightPad})

TILEPROBE_WITH_SCRATCH(UnPad, (typename T),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> src, const UnPadParams& params), (const UnPadTiling& tiling),
    {dst, src}, {tiling.srcHeight, int64_t{tiling.srcWidth} - params.rightPad, tiling.srcWidth})
// clang-format on

}  // namespace AscendC

#undef TILEPROBE_TRANSPOSE
#undef TILEPROBE_SELECT
#undef TILEPROBE_SELECT_FORM
#undef TILEPROBE_ARANGE
#undef TILEPROBE_BROADCAST
