// Mmad, and the ways out of L0C.
#pragma once

#include "tileprobe/cube/loads.h"

namespace AscendC {

template <typename T, typename U, typename S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
          const MmadParams& params) {
  tileprobe::abi::tileprobe_mmad("Mmad", dst.place, left.place, right.place, nullptr, params, false);
}

template <typename T, typename U, typename S, typename V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
          const LocalTensor<V>& bias, const MmadParams& params) {
  tileprobe::abi::tileprobe_mmad("Mmad", dst.place, left.place, right.place, &bias.place, params, false);
}

template <typename T = int32_t, typename U = int8_t>
void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<U>& right,
                    const MmadParams& params) {
  tileprobe::abi::tileprobe_mmad("MmadWithSparse", dst.place, left.place, right.place, nullptr, params, true);
}

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

inline void SetHF32Mode(bool enabled) {
  tileprobe::abi::tileprobe_set_cube_register("SetHF32Mode", tileprobe::abi::CubeRegister::hf32, enabled);
}
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }

inline void SetHF32TransMode(bool ties_away) {
  tileprobe::abi::tileprobe_set_cube_register("SetHF32TransMode", tileprobe::abi::CubeRegister::hf32_ties_away,
                                              ties_away);
}
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which Mmad goes through its fractals changes no value.
inline void SetMMLayoutTransform(bool /*rows_first*/) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};

template <typename T, typename U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR, template <typename> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params) {
  tileprobe::abi::tileprobe_fixpipe("Fixpipe", tileprobe::either(dst.place), src.place, params,
                                    {kConfig.format == CO2Layout::ROW_MAJOR, false, nullptr});
}

template <typename T, typename U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR, typename S = uint64_t,
          template <typename> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& factors,
             const FixpipeParamsV220& params) {
  tileprobe::abi::tileprobe_fixpipe("Fixpipe", tileprobe::either(dst.place), src.place, params,
                                    {kConfig.format == CO2Layout::ROW_MAJOR, false, &factors.place});
}

struct QuantParams {
  QuantParams(QuantMode_t mode = NoQuant, uint64_t factor = 0) : quantPre(mode), deqScalar(factor) {}

  QuantMode_t quantPre;
  uint64_t deqScalar;
};

struct Nz2NdParams {
  Nz2NdParams() = default;
  Nz2NdParams(bool enabled, uint32_t matrices, uint32_t source_matrix, uint32_t target_matrix, uint32_t columns)
      : nz2ndEn(enabled),
        ndNum(matrices),
        srcNdStride(source_matrix),
        dstNdStride(target_matrix),
        originalNSize(columns) {}

  bool nz2ndEn = false;
  uint32_t ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;
};

/// The older form: each burst is a column of fractals, and its length and the gaps count blocks.
template <typename T = int32_t>
struct FixpipeParams {
  FixpipeParams() = default;
  FixpipeParams(uint32_t bursts, uint32_t length, uint32_t source_gap, uint32_t target_stride)
      : cburstNum(bursts), burstLen(length), srcStride(source_gap), dstStride(target_stride) {}

  uint32_t cburstNum = 1, burstLen = 1, srcStride = 0, dstStride = 0;
  QuantParams quantParams;
  Nz2NdParams nz2ndParams;
  bool reluEn = false;
  uint8_t unitFlag = 0;
};

template <typename T, typename U, typename V, template <typename> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParams<V>& old,
             const tileprobe::abi::Local* factors = nullptr) {
  const Nz2NdParams& nd = old.nz2ndParams;
  const uint32_t rows = old.burstLen / 2;
  const uint32_t target_stride = nd.nz2ndEn ? old.dstStride : old.dstStride + old.burstLen * sizeof(T) / sizeof(U);
  tileprobe::abi::tileprobe_fixpipe(
      "Fixpipe", tileprobe::either(dst.place), src.place,
      {nd.nz2ndEn ? nd.originalNSize : old.cburstNum * 16, rows, (rows + old.srcStride / 2 + 15) / 16 * 16,
       target_stride, old.reluEn, old.quantParams.quantPre, old.quantParams.deqScalar, nd.ndNum, nd.srcNdStride,
       nd.dstNdStride, old.unitFlag},
      {nd.nz2ndEn, false, factors});
}

template <typename T, typename U, typename S, typename V, template <typename> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& factors,
             const FixpipeParams<V>& old) {
  Fixpipe(dst, src, old, &factors.place);
}

struct DataCopyCO12DstParams {
  DataCopyCO12DstParams() = default;
  DataCopyCO12DstParams(uint32_t columns, uint32_t rows, uint32_t target_stride, uint32_t source_stride,
                        QuantMode_t mode, uint8_t relu, bool splits, bool to_rows)
      : nSize(columns),
        mSize(rows),
        dstStride(target_stride),
        srcStride(source_stride),
        quantPre(mode),
        reluPre(relu),
        channelSplit(splits),
        nz2ndEn(to_rows) {}

  uint32_t nSize = 0, mSize = 0, dstStride = 0, srcStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0, reluPre = 0;
  bool channelSplit = false, nz2ndEn = false;
};

template <typename T, typename U, template <typename> class Target>
void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params) {
  tileprobe::abi::tileprobe_fixpipe(
      "DataCopy", tileprobe::either(dst.place), src.place,
      {params.nSize, params.mSize, params.srcStride, params.dstStride, params.reluPre != 0, params.quantPre, 0, 1, 0, 0,
       params.unitFlag, params.channelSplit},
      {params.nz2ndEn, true, nullptr});
}

inline void SetFixpipeNz2ndFlag(uint16_t matrices, uint16_t source_stride, uint16_t target_stride) {
  tileprobe::abi::tileprobe_set_cube_register("SetFixpipeNz2ndFlag", tileprobe::abi::CubeRegister::matrices,
                                              uint64_t{target_stride} << 32 | uint64_t{source_stride} << 16 | matrices);
}

inline void SetFixpipePreQuantFlag(uint64_t factor) {
  tileprobe::abi::tileprobe_set_cube_register("SetFixpipePreQuantFlag", tileprobe::abi::CubeRegister::factor, factor);
}

template <typename T, bool kIsRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& factors, bool clears_unit_flags = false) {
  tileprobe::abi::tileprobe_set_factors(factors.place, clears_unit_flags);
}

template <typename T>
void SetFixPipeConfigImpl(const LocalTensor<T>& factors, bool clears_unit_flags = false) {
  SetFixPipeConfig(factors, clears_unit_flags);
}

template <typename T>
void SetFixPipeConfig(const LocalTensor<T>& /*relu*/, const LocalTensor<T>& factors, bool clears_unit_flags = false) {
  SetFixPipeConfig(factors, clears_unit_flags);
}

}  // namespace AscendC
