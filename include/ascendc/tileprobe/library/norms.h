// Normalisation.
#pragma once

#include "tileprobe/library/call.h"
#include "tileprobe/library/options.h"
#include "tileprobe/library/tilings.h"

#define TILEPROBE_RESULTS tileprobe::Ub<T> dst, tileprobe::Ub<T> mean, tileprobe::Ub<T> variance
#define TILEPROBE_OPERANDS(Weight) tileprobe::Ub<T> src, tileprobe::Ub<Weight> gamma, tileprobe::Ub<Weight> beta
#define TILEPROBE_EPSILON tileprobe::Exactly<T> epsilon
#define TILEPROBE_ROWS int64_t{tiling.bLength} * tiling.sLength, tiling.originalHLength, tiling.hLength
#define TILEPROBE_WEIGHTS \
  kConfig.isNoGamma ? tileprobe::abi::Argument() : gamma, kConfig.isNoBeta ? tileprobe::abi::Argument() : beta
#define TILEPROBE_MOMENTS \
  tileprobe::Ub<float> mean, tileprobe::Ub<float> variance, tileprobe::Ub<float> means, tileprobe::Ub<float> squares

namespace AscendC {

struct LayerNormConfig {
  bool isNoBeta = false;
  bool isNoGamma = false;
  bool isOnlyOutput = false;
  bool isOutputRstd = true;
};

struct LayerNormPara {
  uint32_t aLength;
  uint32_t rLength;
  uint32_t rLengthWithPadding;
};

struct LayerNormGradShapeInfo {
  DataFormat dataFormat = DataFormat::ND;
};

struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false;
  bool isNoGamma = false;
  bool isOnlyOutput = false;
};

struct NormalizePara {
  uint32_t aLength;
  uint32_t rLength;
  uint32_t rLengthWithPadding;
};

struct WelfordUpdateConfig {
  bool isInplace = false;
};

struct WelfordUpdateParam {
  uint32_t rnLength;
  uint32_t abLength;
  uint32_t abComputeLength;
  float nRec;
};

struct WelfordFinalizePara {
  uint32_t rnLength;
  uint32_t abLength;
  uint32_t headCount;
  uint32_t headCountLength;
  uint32_t tailCount;
  uint32_t tailCountLength;
  float abRec;
  float rRec;
};

inline constexpr LayerNormConfig LNCFG_NORM = {};
inline constexpr NormalizeConfig NLCFG_NORM = {};
inline constexpr NormalizeConfig NLCFG_NOBETA = {ReducePattern::AR, -1, true, false};
inline constexpr NormalizeConfig NLCFG_NOGAMMA = {ReducePattern::AR, -1, false, true};
inline constexpr NormalizeConfig NLCFG_NOOPT = {ReducePattern::AR, -1, true, true};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {};

// clang-format off
TILEPROBE_WITH_SCRATCH(LayerNorm, (typename T, bool kReuses = false),
    (TILEPROBE_RESULTS, TILEPROBE_OPERANDS(T)), (TILEPROBE_EPSILON, const LayerNormTiling& tiling),
    {dst, mean, variance, src, gamma, beta, tileprobe::scalar_argument(epsilon)}, {TILEPROBE_ROWS, kReuses, false})

TILEPROBE_WITH_SCRATCH(LayerNorm,
    (typename U, typename T, bool kReuses = false, const LayerNormConfig& kConfig = LNCFG_NORM),
    (tileprobe::Ub<T> dst, tileprobe::Ub<float> mean, tileprobe::Ub<float> rstd, TILEPROBE_OPERANDS(U), float epsilon),
    (const LayerNormPara& para, const LayerNormSeparateTiling& /*tiling*/),
    {dst, mean, rstd, src, TILEPROBE_WEIGHTS, tileprobe::scalar_argument(epsilon)},
    {para.aLength, para.rLength, para.rLengthWithPadding, false, kConfig.isOutputRstd})

TILEPROBE_WITH_SCRATCH(DeepNorm, (typename T, bool kReuses = false, bool kIsBasicBlock = false),
    (TILEPROBE_RESULTS, tileprobe::Ub<T> src, tileprobe::Ub<T> sublayer, tileprobe::Ub<T> beta, tileprobe::Ub<T> gamma),
    (tileprobe::Exactly<T> alpha, TILEPROBE_EPSILON, const DeepNormTiling& tiling),
    {dst, mean, variance, src, gamma, beta, tileprobe::scalar_argument(epsilon), sublayer,
     tileprobe::scalar_argument(alpha)},
    {TILEPROBE_ROWS, kReuses, false})

TILEPROBE_WITH_SCRATCH(Normalize,
    (typename U, typename T, bool kReuses = false, const NormalizeConfig& kConfig = NLCFG_NORM),
    (tileprobe::Ub<T> dst, tileprobe::Ub<float> rstd, tileprobe::Ub<float> mean, tileprobe::Ub<float> variance,
     TILEPROBE_OPERANDS(U)),
    (float epsilon, const NormalizePara& para),
    {dst, rstd, mean, src, TILEPROBE_WEIGHTS, tileprobe::scalar_argument(epsilon), variance},
    {para.aLength, para.rLength, para.rLengthWithPadding})

TILEPROBE_WITH_SCRATCH(GroupNorm, (typename T, bool kReuses = false),
    (TILEPROBE_RESULTS, TILEPROBE_OPERANDS(T)), (TILEPROBE_EPSILON, const GroupNormTiling& tiling),
    {dst, mean, variance, src, gamma, beta, tileprobe::scalar_argument(epsilon)},
    {int64_t{tiling.n} * tiling.c, tiling.hw, tiling.hwAlignSize, kReuses, tiling.c, tiling.g})

TILEPROBE_WITH_SCRATCH(BatchNorm, (typename T, bool kReuses = false, bool kIsBasicBlock = false),
    (TILEPROBE_RESULTS, TILEPROBE_OPERANDS(T)), (TILEPROBE_EPSILON, const BatchNormTiling& tiling),
    {dst, mean, variance, src, gamma, beta, tileprobe::scalar_argument(epsilon)},
    {tiling.originalBLength, tiling.meanVarSize, tiling.meanVarSize})

TILEPROBE_WITH_SCRATCH(RmsNorm, (typename T, bool kIsBasicBlock = false),
    (tileprobe::Ub<T> dst, tileprobe::Ub<T> src, tileprobe::Ub<T> gamma),
    (TILEPROBE_EPSILON, const RmsNormTiling& tiling),
    {dst, src, gamma, tileprobe::scalar_argument(epsilon), tileprobe::scalar_argument(tiling.reciprocalOfHLength)},
    {TILEPROBE_ROWS})

TILEPROBE_WITH_SCRATCH(LayerNormGrad, (typename T, bool kReuses = false),
    (tileprobe::Ub<T> dx, tileprobe::Ub<T> normalised, tileprobe::Ub<T> dy, tileprobe::Ub<T> src,
     tileprobe::Ub<T> variance, tileprobe::Ub<T> mean, tileprobe::Ub<T> gamma),
    (TILEPROBE_EPSILON, const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& /*format*/ = {}),
    {dx, normalised, dy, src, variance, mean, gamma, tileprobe::scalar_argument(epsilon)}, {TILEPROBE_ROWS})

TILEPROBE_WITH_SCRATCH(LayerNormGradBeta, (typename T, bool kReuses = false),
    (tileprobe::Ub<T> dgamma, tileprobe::Ub<T> dbeta, tileprobe::Ub<T> normalised, tileprobe::Ub<T> dy),
    (const LayerNormGradBetaTiling& tiling),
    {dgamma, dbeta, normalised, dy}, {TILEPROBE_ROWS})

TILEPROBE_WITH_SCRATCH(WelfordUpdate,
    (typename T, typename U, bool kReuses = false, const WelfordUpdateConfig& kConfig = WFUPDATE_DEFAULT_CFG),
    (tileprobe::Ub<U> means, tileprobe::Ub<U> squares, tileprobe::Ub<U> old_means, tileprobe::Ub<U> old_squares,
     tileprobe::Ub<T> src),
    (const WelfordUpdateParam& para),
    {means, squares, old_means, old_squares, src, tileprobe::scalar_argument(para.nRec)},
    {para.abComputeLength, para.abLength, kConfig.isInplace})

TILEPROBE_WITH_SCRATCH(WelfordFinalize, (bool kReuses = false), (TILEPROBE_MOMENTS), (const WelfordFinalizePara& para),
    {mean, variance, means, squares, {}, tileprobe::scalar_argument(para.abRec), tileprobe::scalar_argument(para.rRec)},
    {para.abLength, para.rnLength, para.headCount, para.headCountLength, para.tailCount, para.tailCountLength})

TILEPROBE_WITH_SCRATCH(WelfordFinalize, (bool kReuses = false),
    (TILEPROBE_MOMENTS, tileprobe::Ub<int32_t> counts), (const WelfordFinalizePara& para),
    {mean, variance, means, squares, counts, {}, tileprobe::scalar_argument(para.rRec)}, {para.abLength})
// clang-format on

}  // namespace AscendC

#undef TILEPROBE_MOMENTS
#undef TILEPROBE_WEIGHTS
#undef TILEPROBE_ROWS
#undef TILEPROBE_EPSILON
#undef TILEPROBE_OPERANDS
#undef TILEPROBE_RESULTS
