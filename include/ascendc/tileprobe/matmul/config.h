// The compile-time description of a Matmul: its operands' types, its configuration and its constant tiling. Most of a
// configuration only tunes speed.
#pragma once

#include "tileprobe/matmul/abi.h"
#include "tileprobe/tensors.h"

using tileprobe::abi::CubeFormat;
using tileprobe::abi::LayoutMode;

enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255,
};

/// Kernels initialise it by position, so the order is the reference's.
struct MatmulConfig {
  bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
  uint32_t basicM = 0, basicN = 0, basicK = 0;
  bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
  uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
  uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
  bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false, doSpecialMDL = false;
  bool enableInit = true;
  BatchMode batchMode = BatchMode::NONE;
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true, enableSetTail = true;
  bool enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false, intraBlockPartSum = false;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false;
  bool enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false, enableKdimReorderLoad = false;
  bool isCO1Shared = false;
  uint32_t sharedCO1BufferSize = 64 * 1024;
  BatchOutMode bmmOutMode = SINGLE_BATCH;
  bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
  uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, basicM = 0, basicN = 0, basicK = 0;

  constexpr void tileprobe_apply(MatmulConfig& to) const {
    to.singleCoreM = singleCoreM, to.singleCoreN = singleCoreN, to.singleCoreK = singleCoreK;
    to.basicM = basicM, to.basicN = basicN, to.basicK = basicK;
  }
};

struct MatmulQuantParams {
  bool isPerTensor = false, hasAntiQuantOffset = false;

  constexpr void tileprobe_apply(MatmulConfig& to) const {
    to.isPerTensor = isPerTensor, to.hasAntiQuantOffset = hasAntiQuantOffset;
  }
};

struct MatmulBatchParams {
  bool isNBatch = false;
  BatchMode batchMode = BatchMode::NONE;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode = SINGLE_BATCH;

  constexpr void tileprobe_apply(MatmulConfig& to) const {
    to.isNBatch = isNBatch, to.batchMode = batchMode, to.isBiasBatch = isBiasBatch, to.bmmOutMode = bmmOutMode;
  }
};

struct MatmulFuncParams {
  bool intrinsicsCheck = false, enVecND2NZ = false, enableDoubleCache = false, enableL1CacheUB = false;
  uint32_t doMTE2Preload = 0;
  IterateOrder iterateOrder = IterateOrder::ORDER_M;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
  bool isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false;
  bool enableRelu = false;

  constexpr void tileprobe_apply(MatmulConfig& to) const {
    to.intrinsicsCheck = intrinsicsCheck, to.enVecND2NZ = enVecND2NZ, to.enableDoubleCache = enableDoubleCache;
    to.enableL1CacheUB = enableL1CacheUB, to.doMTE2Preload = doMTE2Preload, to.iterateOrder = iterateOrder;
    to.scheduleType = scheduleType, to.enableReuse = enableReuse, to.enableUBReuse = enableUBReuse;
    to.isPartialOutput = isPartialOutput, to.isA2B2Shared = isA2B2Shared;
    to.isEnableChannelSplit = isEnableChannelSplit, to.enableKdimReorderLoad = enableKdimReorderLoad;
    to.enableL1BankConflictOptimise = enableL1BankConflictOptimise, to.enableRelu = enableRelu;
  }
};

struct MatmulBiasParams {
  bool enableSetBias = true;

  constexpr void tileprobe_apply(MatmulConfig& to) const { to.enableSetBias = enableSetBias; }
};

namespace tileprobe {
constexpr MatmulConfig matmul_template(bool MatmulConfig::* which, bool has_long_rows, bool has_batch_loop,
                                       BatchMode batches, bool has_unit_flag) {
  MatmulConfig config;
  config.*which = true;
  config.intrinsicsCheck = has_long_rows, config.isNBatch = has_batch_loop, config.batchMode = batches;
  config.enUnitFlag = has_unit_flag;
  return config;
}
}  // namespace tileprobe

constexpr MatmulConfig GetNormalConfig(bool long_rows = false, bool batch_loop = false, bool vector_nd2nz = false,
                                       BatchMode batches = BatchMode::BATCH_LESS_THAN_L1, bool reuses_message = true,
                                       IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType schedule = ScheduleType::INNER_PRODUCT, bool unit_flag = true,
                                       bool dual_master = false, BatchOutMode batch_output = SINGLE_BATCH) {
  MatmulConfig config = tileprobe::matmul_template(&MatmulConfig::doNorm, long_rows, batch_loop, batches, unit_flag);
  config.enVecND2NZ = vector_nd2nz, config.enableReuse = reuses_message, config.iterateOrder = order;
  config.scheduleType = schedule, config.enableMixDualMaster = dual_master, config.bmmOutMode = batch_output;
  return config;
}

constexpr MatmulConfig GetMDLConfig(bool long_rows = false, bool batch_loop = false, uint32_t preload = 0,
                                    bool vector_nd2nz = false, bool per_tensor = false, bool has_offset = false,
                                    bool unit_flag = false, bool reuses_message = true, bool reuses_ub = true,
                                    bool caches_ub = false, bool dual_master = false, bool reorders_k = false,
                                    bool avoids_conflicts = false) {
  MatmulConfig config =
      tileprobe::matmul_template(&MatmulConfig::doMultiDataLoad, long_rows, batch_loop, BatchMode::NONE, unit_flag);
  config.doMTE2Preload = preload, config.enVecND2NZ = vector_nd2nz, config.isPerTensor = per_tensor;
  config.hasAntiQuantOffset = has_offset, config.enableReuse = reuses_message, config.enableUBReuse = reuses_ub;
  config.enableL1CacheUB = caches_ub, config.enableMixDualMaster = dual_master;
  config.enableKdimReorderLoad = reorders_k, config.enableL1BankConflictOptimise = avoids_conflicts;
  return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool long_rows = false, bool batch_loop = false, uint32_t preload = 0,
                                           bool vector_nd2nz = false, bool per_tensor = false,
                                           bool has_offset = false) {
  MatmulConfig config = GetMDLConfig(long_rows, batch_loop, preload, vector_nd2nz, per_tensor, has_offset);
  config.doMultiDataLoad = false, config.doSpecialMDL = true;
  return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool long_rows = false,
                                      bool batch_loop = false, BatchMode batches = BatchMode::BATCH_LESS_THAN_L1) {
  MatmulConfig config = tileprobe::matmul_template(&MatmulConfig::doBasicBlock, long_rows, batch_loop, batches, false);
  config.basicM = m, config.basicN = n, config.basicK = k;
  return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool long_rows = false, bool batch_loop = false, bool vector_nd2nz = false,
                                            BatchMode batches = BatchMode::BATCH_LESS_THAN_L1,
                                            bool double_cache = false, bool unit_flag = true) {
  MatmulConfig config =
      tileprobe::matmul_template(&MatmulConfig::doIBShareNorm, long_rows, batch_loop, batches, unit_flag);
  config.enVecND2NZ = vector_nd2nz, config.enableDoubleCache = double_cache;
  return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);

template <MatmulConfigMode kMode, typename... Params>
constexpr MatmulConfig GetMMConfig(const Params&... params) {
  constexpr MatmulConfig kTemplates[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
  MatmulConfig config = kTemplates[static_cast<int>(kMode)];
  (params.tileprobe_apply(config), ...);
  return config;
}

/// A field of -1 is left to the tiling that the kernel is given.
struct MatmulApiStaticTiling {
#define TILEPROBE_FIELD(name) int32_t name = -1;
  TILEPROBE_CUBE_TILING_FIELDS(TILEPROBE_FIELD)
#undef TILEPROBE_FIELD
  MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

using ::BatchMode;
using ::CubeFormat;
using ::LayoutMode;
using ::MatmulApiStaticTiling;
using ::MatmulConfig;

constexpr const MatmulConfig& ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

template <TPosition kPosition, CubeFormat kFormat, typename Element, bool kTransposes = false,
          LayoutMode kLayout = LayoutMode::NONE, bool kIsShared = false, TPosition kSource = TPosition::GM>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = kPosition;
  static constexpr CubeFormat format = kFormat;
  static constexpr bool isTrans = kTransposes;
  static constexpr LayoutMode layout = kLayout;
  static constexpr bool ibShare = kIsShared;
  static constexpr TPosition srcPos = kSource;
  static constexpr bool tileprobe_is_sparse = false;
};

template <TPosition kPosition, TPosition kIndexPosition, CubeFormat kFormat, typename Element, bool kTransposes = false,
          LayoutMode kLayout = LayoutMode::NONE, bool kIsShared = false>
struct SparseMatmulType : MatmulType<kPosition, kFormat, Element, kTransposes, kLayout, kIsShared> {
  static constexpr TPosition indexPosition = kIndexPosition;
  static constexpr bool tileprobe_is_sparse = true;
};

/// The type of the sums.
template <typename T>
struct GetMmDstType {
  using Type = std::conditional_t<sizeof(T) == 1, int32_t, float>;
};
template <typename T>
using GetDstType = GetMmDstType<T>;

template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t /*l1_bytes*/ = 0) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return tiling;
  tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
  tiling.isBias = config.enableSetBias;
  if (config.singleCoreM == 0 || config.singleCoreN == 0 || config.singleCoreK == 0) return tiling;
  tiling.M = tiling.singleCoreM = config.singleCoreM;
  tiling.N = tiling.singleCoreN = config.singleCoreN;
  tiling.Ka = tiling.Kb = tiling.singleCoreK = config.singleCoreK;
  tiling.stepM = tiling.stepN = tiling.stepKa = tiling.stepKb = tiling.depthA1 = tiling.depthB1 = 1;
  tiling.dbL0A = tiling.dbL0B = tiling.dbL0C = 1;
  return tiling;
}

struct DataCopyOutParams {
  uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
  uint32_t dstStride = 0;
  uint16_t oriNSize = 0;
  bool enUnitFlag = false;
  uint64_t quantScalar = 0, cbufWorkspaceAddr = 0;
};

template <void (*kCopyOut)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t) = nullptr,
          void (*kCopyA)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr,
          void (*kCopyB)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr>
struct MatmulCallBackFunc {
  static constexpr auto DataCopyOutPtr = kCopyOut;
  static constexpr auto CopyA1Ptr = kCopyA;
  static constexpr auto CopyB1Ptr = kCopyB;
};

namespace Impl {
constexpr int32_t QUEUE_DEPTH = 1;
constexpr int32_t L1_SIZE = 512 * 1024;

namespace Detail {
// A policy of the kernel's own derives from one of these, and so differs from its TileprobeSelf.
#define TILEPROBE_POLICY(Name, part)                                                 \
  template <const auto& kConfig, class Owner, class A, class B, class C, class Bias> \
  struct Name {                                                                      \
    using TileprobeSelf = Name;                                                      \
    static constexpr auto tileprobe_triangle = ::tileprobe::abi::Triangle::part;     \
  }
TILEPROBE_POLICY(MatmulPolicy, whole);
TILEPROBE_POLICY(NBuffer33MatmulPolicy, whole);
TILEPROBE_POLICY(TrianUpperMatmulPolicy, upper);
TILEPROBE_POLICY(TrianLowerMatmulPolicy, lower);
#undef TILEPROBE_POLICY
}  // namespace Detail
}  // namespace Impl

}  // namespace AscendC

#define MATMUL_POLICY_TEMPLATE_OF(name) \
  template <const auto&, typename...>   \
  class name
#define MATMUL_POLICY_DEFAULT_OF(policy) MATMUL_POLICY_TEMPLATE_OF(MATMUL_POLICY) = AscendC::Impl::Detail::policy
