// The host's library that makes a TCubeTiling. These classes only collect what they are told.
#pragma once

// Hosts rely on these coming along.
#include <iostream>
#include <string>
#include <vector>

#include "register/tilingdata_base.h"
#include "tileprobe/matmul/tiling_abi.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

/// The same bytes as the kernel's struct, with the accessors of host-declared tiling data.
class alignas(8) TCubeTiling {
 public:
#define TILEPROBE_FIELD(name)                            \
  void set_##name(int32_t value) { plain.name = value; } \
  int32_t get_##name() const { return plain.name; }
  TILEPROBE_CUBE_TILING_FIELDS(TILEPROBE_FIELD)
#undef TILEPROBE_FIELD

  size_t GetDataSize() const { return sizeof plain; }
  void SaveToBuffer(void* buffer, size_t capacity) const {
    ::tileprobe::op::save_tiling(buffer, capacity, &plain, sizeof plain);
  }

  AscendC::tiling::TCubeTiling plain;
};

}  // namespace optiling

namespace matmul_tiling {

constexpr int32_t UINT8_BYTES = 1;
constexpr int32_t INT8_BYTES = 1;
constexpr int32_t FP16_BYTES = 2;
constexpr int32_t FP32_BYTES = 4;
constexpr int32_t C0_SIZE = 16;
constexpr int32_t C0_BYTE_SIZE = 32;
constexpr int32_t BITS_PER_BYTE = 8;

/// Hosts cast a ge::DataType to it.
enum class DataType : int32_t {
  DT_FLOAT = ge::DT_FLOAT,
  DT_FLOAT16 = ge::DT_FLOAT16,
  DT_INT8 = ge::DT_INT8,
  DT_INT32 = ge::DT_INT32,
  DT_UINT8 = ge::DT_UINT8,
  DT_INT16 = ge::DT_INT16,
  DT_UINT16 = ge::DT_UINT16,
  DT_UINT32 = ge::DT_UINT32,
  DT_INT64 = ge::DT_INT64,
  DT_UINT64 = ge::DT_UINT64,
  DT_DOUBLE = ge::DT_DOUBLE,
  DT_BOOL = ge::DT_BOOL,
  DT_BF16 = ge::DT_BF16,
  DT_UNDEFINED = ge::DT_UNDEFINED,
  DT_INT4 = ge::DT_INT4,
  DT_BFLOAT16 = 33,
  DT_HIFLOAT8,
  DT_FLOAT8_E4M3FN,
  DT_FLOAT8_E5M2,
  DT_FLOAT4_E2M1,
  DT_FLOAT8_E8M0,
  DT_FLOAT4_E1M2,
  DT_MAX,
};

// clang-format off
enum class TPosition : int32_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, MAX
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
// clang-format on
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct SysTilingTempBufSize {
  int32_t ubSize = 0;
  int32_t l1Size = 0;
  int32_t l0cSize = 0;
};

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0;
  uint64_t l0CSize = 0;
  uint64_t ubSize = 0;
  uint64_t l0ASize = 0;
  uint64_t l0BSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(int32_t config = 1, bool caches_ub = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                     MatrixTraverse order = MatrixTraverse::NOSET, bool converts_on_vector = false)
      : mmConfigType(config),
        enableL1CacheUB(caches_ub),
        scheduleType(schedule),
        traverse(order),
        enVecND2NZ(converts_on_vector) {}

  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

class MatmulApiTilingBase {
  using Request = tileprobe::abi::TilingRequest;

 public:
  /// Memories that are not given are those of the simulated chip.
  MatmulApiTilingBase() = default;
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& /*platform*/) {}
  explicit MatmulApiTilingBase(const PlatformInfo& platform) {
    request_.l1_bytes = static_cast<int64_t>(platform.l1Size);
    request_.l0a_bytes = static_cast<int64_t>(platform.l0ASize);
    request_.l0b_bytes = static_cast<int64_t>(platform.l0BSize);
    request_.l0c_bytes = static_cast<int64_t>(platform.l0CSize);
  }
  virtual ~MatmulApiTilingBase() = default;

  int32_t SetAType(TPosition where, CubeFormat, DataType type, bool /*transposed*/ = false) {
    return describe(request_.a, where, type);
  }
  int32_t SetBType(TPosition where, CubeFormat, DataType type, bool /*transposed*/ = false) {
    return describe(request_.b, where, type);
  }
  int32_t SetCType(TPosition where, CubeFormat, DataType type) { return describe(request_.c, where, type); }
  int32_t SetBiasType(TPosition where, CubeFormat, DataType type) { return describe(request_.bias, where, type); }

  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return set(&Request::Axis::length, m, n, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    given_.M = m, given_.N = n, given_.Ka = ka, given_.Kb = kb;
    return 0;
  }

  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    given_.ALayoutInfoB = b, given_.ALayoutInfoS = s, given_.ALayoutInfoN = n, given_.ALayoutInfoG = g;
    given_.ALayoutInfoD = d;
    return 0;
  }
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    given_.BLayoutInfoB = b, given_.BLayoutInfoS = s, given_.BLayoutInfoN = n, given_.BLayoutInfoG = g;
    given_.BLayoutInfoD = d;
    return 0;
  }
  int32_t SetCLayout(int32_t b, int32_t s1, int32_t n, int32_t g, int32_t s2) {
    given_.CLayoutInfoB = b, given_.CLayoutInfoS1 = s1, given_.CLayoutInfoN = n, given_.CLayoutInfoG = g;
    given_.CLayoutInfoS2 = s2;
    return 0;
  }
  int32_t SetBatchNum(int32_t count) {
    given_.BatchNum = count;
    return 0;
  }
  int32_t SetBatchInfoForNormal(int32_t of_a, int32_t of_b, int32_t m, int32_t n, int32_t k) {
    SetBatchNum(of_a > of_b ? of_a : of_b);
    SetALayout(of_a, m, 1, 1, k);
    SetBLayout(of_b, n, 1, 1, k);
    return SetCLayout(given_.BatchNum, m, 1, 1, n);
  }

  int32_t EnableBias(bool has_bias = false) {
    given_.isBias = has_bias;
    return 0;
  }
  int32_t SetBias(bool has_bias = false) { return EnableBias(has_bias); }

  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return set(&Request::Axis::base, m, n, k); }

  /// On this chip a Matmul takes no UB.
  int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t /*ub*/ = -1, int32_t bias_table = -1) {
    if (l1 >= 0) request_.l1_bytes = l1;
    if (l0c >= 0) request_.l0c_bytes = l0c;
    if (bias_table >= 0) request_.bias_table_bytes = bias_table;
    return 0;
  }

  int32_t SetTraverse(MatrixTraverse order) {
    given_.iterateOrder = order == MatrixTraverse::FIRSTN;
    return 0;
  }
  void SetMatmulConfigParams(int32_t /*config*/ = 1, bool /*caches_ub*/ = false,
                             ScheduleType /*schedule*/ = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse order = MatrixTraverse::NOSET, bool /*converts_on_vector*/ = false) {
    if (order != MatrixTraverse::NOSET) SetTraverse(order);
  }
  void SetMatmulConfigParams(const MatmulConfigParams& params) {
    SetMatmulConfigParams(params.mmConfigType, params.enableL1CacheUB, params.scheduleType, params.traverse);
  }

  // These are reserved, are for other chips, or change nothing about which tilings are legal here.
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetMadType(MatrixMadType) { return 0; }
  int32_t SetSparse(bool = false) { return 0; }
  int32_t SetScaleAType(TPosition, CubeFormat, bool = false) { return 0; }
  int32_t SetScaleBType(TPosition, CubeFormat, bool = true) { return 0; }
  int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) {
    return 0;
  }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  bool EnableL1BankConflictOptimise() const { return false; }

  int64_t GetTiling(optiling::TCubeTiling& tiling) { return GetTiling(tiling.plain); }
  int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
    AscendC::tiling::TCubeTiling made = given_;
    if (!tileprobe::abi::tileprobe_cube_tiling(request_, made)) return -1;
    tiling = made_ = made;
    return 0;
  }

  int32_t GetBaseM() const { return made_.usedCoreNum > 0 ? made_.baseM : request_.m.base; }
  int32_t GetBaseN() const { return made_.usedCoreNum > 0 ? made_.baseN : request_.n.base; }
  int32_t GetBaseK() const { return made_.usedCoreNum > 0 ? made_.baseK : request_.k.base; }

 protected:
  int32_t set(int32_t Request::Axis::* field, int32_t m, int32_t n, int32_t k) {
    request_.m.*field = m, request_.n.*field = n, request_.k.*field = k;
    return 0;
  }

  int32_t count_cores(int32_t& all, int32_t& along_m, int32_t& along_n) const {
    if (made_.usedCoreNum <= 0) return -1;
    all = made_.usedCoreNum;
    along_m = ((request_.m.length > 0 ? request_.m.length : made_.M) - 1) / made_.singleCoreM + 1;
    along_n = ((request_.n.length > 0 ? request_.n.length : made_.N) - 1) / made_.singleCoreN + 1;
    return 0;
  }

  Request request_;
  AscendC::tiling::TCubeTiling made_;

 private:
  static int32_t describe(Request::Operand& operand, TPosition where, DataType type) {
    const bool is_short = type == DataType::DT_FLOAT16 || type == DataType::DT_BF16 || type == DataType::DT_BFLOAT16;
    const bool is_byte = type == DataType::DT_INT8 || type == DataType::DT_UINT8;
    operand = {type == DataType::DT_INT4 ? 4 : is_byte ? 8 : is_short ? 16 : 32, where == TPosition::GM};
    return 0;
  }

  AscendC::tiling::TCubeTiling given_;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
  using Axis = tileprobe::abi::TilingRequest::Axis;

 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t cores) {
    request_.cores = cores;
    return 0;
  }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return set(&Axis::single, m, n, k); }
  int32_t SetSingleRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1, int32_t least_m = -1,
                         int32_t least_n = -1, int32_t least_k = -1) {
    set(&Axis::most_single, most_m, most_n, most_k);
    return set(&Axis::least_single, least_m, least_n, least_k);
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return set(&Axis::alignment, m, n, k); }
  void EnableMultiCoreSplitK(bool splits) { request_.splits_k = splits; }
  void SetSplitK(bool splits) { EnableMultiCoreSplitK(splits); }

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    m = made_.singleCoreM, n = made_.singleCoreN, k = made_.singleCoreK;
    return made_.usedCoreNum > 0 ? 0 : -1;
  }
  int32_t GetCoreNum(int32_t& all, int32_t& along_m, int32_t& along_n) const {
    return count_cores(all, along_m, along_n);
  }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return set(&tileprobe::abi::TilingRequest::Axis::single, m, n, k);
  }
  int32_t GetCoreNum(int32_t& all, int32_t& along_m, int32_t& along_n, int32_t& along_batch_m,
                     int32_t& along_batch_n) const {
    along_batch_m = along_batch_n = 1;
    return count_cores(all, along_m, along_n);
  }
};

}  // namespace matmul_tiling

#define TILEPROBE_BUFFER_SIZES(name)                                                                                \
  inline int32_t name##V2(const AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) { \
    sizes = {tiling.shareUbSize, tiling.shareL1Size, tiling.shareL0CSize};                                          \
    return 0;                                                                                                       \
  }                                                                                                                 \
  inline int32_t name(const optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {            \
    return name##V2(tiling.plain, sizes);                                                                           \
  }
TILEPROBE_BUFFER_SIZES(MatmulGetTmpBufSize)
TILEPROBE_BUFFER_SIZES(MultiCoreMatmulGetTmpBufSize)
TILEPROBE_BUFFER_SIZES(BatchMatmulGetTmpBufSize)
#undef TILEPROBE_BUFFER_SIZES
