// SoftMax and its kin.
#pragma once

#include "tileprobe/library/call.h"
#include "tileprobe/library/tilings.h"

namespace AscendC {

struct SoftMaxShapeInfo {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
};

struct SoftMaxParams {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
  uint32_t loopCnt = 1;
  uint32_t splitMeanCnt = 8;
  float alpha = 0.9375F;
};

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};

inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {};

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t /*type_size*/,
                                                 uint32_t statistic_size, uint32_t /*scratch_bytes*/,
                                                 bool /*updates*/ = false, bool /*is_basic_block*/ = false,
                                                 bool /*is_nz*/ = false, bool /*is_compact*/ = false) {
  return tileprobe::softmax_tiling<SoftMaxTiling>(shape.srcM, shape.srcK, statistic_size);
}

}  // namespace AscendC

namespace tileprobe {

/// The numbers that each of these calls starts with. The shape comes from the first that has one: the config, the
/// call, the source, the tiling.
struct SoftmaxRows {
  template <typename Tiling>
  SoftmaxRows(const AscendC::SoftMaxShapeInfo& given, const LocalHandle& src, const Tiling& tiling, bool is_nz,
              const AscendC::SoftmaxConfig& config, bool option = false)
      : numbers{given.srcM,    given.srcK, given.oriSrcM,
                given.oriSrcK, is_nz,      config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC,
                option} {
    if (given.srcM == 0 && given.srcK == 0) {
      numbers[0] = numbers[2] = tiling.srcM;
      numbers[1] = numbers[3] = tiling.srcK;
      take(numbers, src.shape.shape, src.shape.shapeDim);
      take(numbers + 2, src.shape.originalShape, src.shape.originalShapeDim);
    }
    if (config.oriSrcM != 0 && config.oriSrcK != 0) {
      const int64_t block = src.place.type == abi::Type::f32 ? 8 : 16;
      numbers[0] = numbers[2] = config.oriSrcM;
      numbers[3] = config.oriSrcK;
      if (numbers[1] < numbers[3]) numbers[1] = (numbers[3] + block - 1) / block * block;
    }
  }

  static void take(int64_t* matrix, const uint32_t* sizes, int rank) {
    if (rank == 0 || rank > AscendC::ShapeInfo::kMaxRank) return;
    matrix[0] = 1;
    for (int i = 0; i + 1 < rank; ++i) matrix[0] *= sizes[i];
    matrix[1] = sizes[rank - 1];
  }

  int64_t numbers[7];
};

}  // namespace tileprobe

// The maximum and the sum may be float while the data is half. Their type is the last template parameter, S.
#define TILEPROBE_CONFIG const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG
#define TILEPROBE_FLAGS bool kReuses = false, bool kIsBasicBlock = false, bool kIsNz = false, TILEPROBE_CONFIG
#define TILEPROBE_SHAPE const SoftMaxTiling &tiling, const SoftMaxShapeInfo &shape = {}
#define TILEPROBE_ROWS(...) tileprobe::SoftmaxRows(shape, src, tiling, __VA_ARGS__).numbers
#define TILEPROBE_STATISTICS tileprobe::Ub<S> sum, tileprobe::Ub<S> max
#define TILEPROBE_EARLIER tileprobe::Ub<T> exp_max, tileprobe::Ub<S> old_sum, tileprobe::Ub<S> old_max

namespace AscendC {

// clang-format off
TILEPROBE_WITH_SCRATCH(SoftMax, (typename T, TILEPROBE_FLAGS, typename S),
    (tileprobe::Ub<T> dst, TILEPROBE_STATISTICS, tileprobe::Ub<T> src), (TILEPROBE_SHAPE),
    {dst, sum, max, src}, TILEPROBE_ROWS(kIsNz, kConfig))

TILEPROBE_WITH_SCRATCH(SoftMax, (typename T, bool kReuses = false, bool kIsBasicBlock = false, TILEPROBE_CONFIG),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> src), (TILEPROBE_SHAPE),
    {dst, {}, {}, src}, TILEPROBE_ROWS(false, kConfig))

TILEPROBE_WITH_SCRATCH(SimpleSoftMax, (typename T, TILEPROBE_FLAGS, typename S),
    (tileprobe::Ub<T> dst, TILEPROBE_STATISTICS, tileprobe::Ub<T> src), (TILEPROBE_SHAPE),
    {dst, sum, max, src}, TILEPROBE_ROWS(kIsNz, kConfig))

TILEPROBE_WITH_SCRATCH(LogSoftMax, (typename T, bool kReuses = false, bool kIsNz = false),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> sum, tileprobe::Ub<T> max, tileprobe::Ub<T> src),
    (const LogSoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}),
    {dst, sum, max, src}, TILEPROBE_ROWS(kIsNz, {}))

TILEPROBE_WITH_SCRATCH(SoftmaxFlash, (typename T, bool kReuses = false, bool kIsBasicBlock = false, typename S),
    (tileprobe::Ub<T> dst, TILEPROBE_STATISTICS, tileprobe::Ub<T> src, TILEPROBE_EARLIER),
    (const SoftMaxTiling& tiling, bool updates = false, const SoftMaxShapeInfo& shape = {}),
    {dst, sum, max, exp_max, {}, src, old_sum, old_max}, TILEPROBE_ROWS(false, {}, updates))

TILEPROBE_WITH_SCRATCH(SoftmaxFlashV2, (typename T, bool kUpdates = false, TILEPROBE_FLAGS, typename S),
    (tileprobe::Ub<T> dst, TILEPROBE_STATISTICS, tileprobe::Ub<T> src, TILEPROBE_EARLIER), (TILEPROBE_SHAPE),
    {dst, sum, max, exp_max, {}, src, old_sum, old_max}, TILEPROBE_ROWS(kIsNz, kConfig, kUpdates))

TILEPROBE_WITH_SCRATCH(SoftmaxFlashV2, (typename T, bool kUpdates = false, TILEPROBE_FLAGS, typename S),
    (tileprobe::Ub<T> dst, tileprobe::Ub<S> own_max, TILEPROBE_STATISTICS, tileprobe::Ub<T> src, TILEPROBE_EARLIER),
    (TILEPROBE_SHAPE),
    {dst, sum, max, exp_max, own_max, src, old_sum, old_max}, TILEPROBE_ROWS(kIsNz, kConfig, kUpdates))

TILEPROBE_WITH_SCRATCH(SoftmaxFlashV3, (typename T, typename S, bool kUpdates = false, TILEPROBE_FLAGS),
    (tileprobe::Ub<T> dst, tileprobe::Ub<S> mean, TILEPROBE_STATISTICS, tileprobe::Ub<T> src, tileprobe::Ub<T> exp_max,
     tileprobe::Ub<S> old_mean, tileprobe::Ub<S> old_sum, tileprobe::Ub<S> old_max),
    (const SoftMaxTiling& /*tiling*/, const SoftMaxParams& params),
    {dst, sum, max, exp_max, mean, src, old_sum, old_max, old_mean, tileprobe::scalar_argument(params.alpha)},
    {params.srcM, params.srcK, params.oriSrcM, params.oriSrcK, false, false, kUpdates, params.loopCnt})

TILEPROBE_WITH_SCRATCH(SoftmaxGrad, (typename T, bool kReuses = false, bool kIsNz = false),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> grad, tileprobe::Ub<T> src),
    (const SoftMaxTiling& tiling, bool is_front = false, const SoftMaxShapeInfo& shape = {}),
    {dst, grad, src}, TILEPROBE_ROWS(kIsNz, {}, is_front))

TILEPROBE_WITH_SCRATCH(SoftmaxGradFront, (typename T, bool kIsBasicBlock = false, bool kIsNz = false),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> grad, tileprobe::Ub<T> src), (TILEPROBE_SHAPE),
    {dst, grad, src}, TILEPROBE_ROWS(kIsNz, {}, true))
// clang-format on

/// Whether any row's maximum had the bits `from`.
template <typename T, typename S, bool kIsNz = false, uint8_t kStep = 0>
bool AdjustSoftMaxRes(tileprobe::Ub<T> results, tileprobe::Ub<S> max, uint32_t from, tileprobe::Exactly<T> to,
                      const SoftMaxShapeInfo& shape) {
  return tileprobe::library_call("AdjustSoftMaxRes", {},
                                 {results, max, {tileprobe::kTypeOf<S>, from}, tileprobe::scalar_argument(to)},
                                 {shape.srcM, shape.srcK, shape.oriSrcM, shape.oriSrcK, kIsNz, kStep != 0}) != 0;
}

}  // namespace AscendC

#undef TILEPROBE_EARLIER
#undef TILEPROBE_STATISTICS
#undef TILEPROBE_ROWS
#undef TILEPROBE_SHAPE
#undef TILEPROBE_FLAGS
#undef TILEPROBE_CONFIG
