// Reductions and running sums along one axis of a matrix.
#pragma once

#include "tileprobe/library/call.h"
#include "tileprobe/library/options.h"

#define TILEPROBE_BY_PATTERN(Name)                                                                               \
  TILEPROBE_WITH_SCRATCH(Name, (typename T, typename Axes, bool kReuses = false),                                \
                         (tileprobe::Ub<T> dst, tileprobe::Ub<T> src), (const uint32_t shape[], bool is_padded), \
                         {dst, src}, {shape[0], shape[1], Axes::kIsLastAxis, is_padded, kReuses})

namespace AscendC {

namespace Pattern::Reduce {
struct AR {
  static constexpr bool kIsLastAxis = true;
};
struct RA {
  static constexpr bool kIsLastAxis = false;
};
}  // namespace Pattern::Reduce

// clang-format off
TILEPROBE_BY_PATTERN(ReduceSum)
TILEPROBE_BY_PATTERN(ReduceMean)
TILEPROBE_BY_PATTERN(ReduceProd)
TILEPROBE_BY_PATTERN(ReduceMax)
TILEPROBE_BY_PATTERN(ReduceMin)
TILEPROBE_BY_PATTERN(ReduceAny)
TILEPROBE_BY_PATTERN(ReduceAll)
// clang-format on

struct SumParams {
  uint32_t outter = 1;
  uint32_t inner;
  uint32_t n;
};

struct MeanParams {
  uint32_t outter = 1;
  uint32_t inner;
  uint32_t n;
};

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
  bool isLastAxis = true;
  bool isReuseSource = false;
  bool outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};

struct CumSumInfo {
  uint32_t outter = 0;
  uint32_t inner = 0;
};

inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};

// clang-format off
TILEPROBE_WITH_SCRATCH(Sum, (typename T, int32_t kAxis = -1, bool kReuses = false, bool kIsBasicBlock = false),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> src), (const SumParams& params),
    {dst, src}, {params.outter, params.n, params.inner})

TILEPROBE_WITH_SCRATCH(Mean,
    (typename T, typename Accumulator = T, bool kReuses = false, bool kIsBasicBlock = false, int32_t kAxis = -1),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> src), (const MeanParams& params),
    {dst, src}, {params.outter, params.n, params.inner, std::is_same_v<Accumulator, float>})

TILEPROBE_WITH_SCRATCH(ReduceXorSum, (typename T, bool kReuses = false),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> src0, tileprobe::Ub<T> src1), (uint32_t count),
    {dst, src0, src1}, {count, kReuses})

TILEPROBE_WITH_SCRATCH(CumSum, (typename T, const CumSumConfig& kConfig = defaultCumSumConfig),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> last_row, tileprobe::Ub<T> src), (const CumSumInfo& info),
    {dst, last_row, src}, {info.outter, info.inner, kConfig.isLastAxis, kConfig.outputLastRow})
// clang-format on

}  // namespace AscendC

#undef TILEPROBE_BY_PATTERN
