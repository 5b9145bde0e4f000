// Element types, positions and constants.
#pragma once

#include <cstdint>
#include <type_traits>

#include "tileprobe/abi.h"
#include "tileprobe/builtins.h"
#include "tileprobe/data_format.h"

// Kernels set it to 0 to save stack, which is plentiful here.
#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

/// Packed two to a byte.
struct int4b_t {
  int8_t storage;
};

using TPosition = tileprobe::abi::Position;
using QuePosition = TPosition;
using tileprobe::abi::ReduceOrder;
using tileprobe::abi::RoundMode;
using CMPMODE = tileprobe::abi::CompareMode;
using SELMODE = tileprobe::abi::SelectMode;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

constexpr int32_t ONE_BLK_SIZE = 32;
constexpr int32_t DEFAULT_C0_SIZE = ONE_BLK_SIZE;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t DEFAULT_BLOCK_SIZE = ONE_REPEAT_BYTE_SIZE;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr int32_t DEFAULT_REPEAT_STRIDE = 8;
constexpr int32_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr int32_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr int32_t MAX_REPEAT_TIMES = 255;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr int32_t B16_BYTE_SIZE = 2;
constexpr int32_t B32_BYTE_SIZE = 4;
constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr int32_t BLOCK_CUBE = 16;
constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024;
constexpr uint64_t FULL_MASK = ~0ULL;
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

template <typename A, typename B>
using IsSameType = std::is_same<A, B>;
template <bool kCondition, typename A, typename B>
using Conditional = std::conditional<kCondition, A, B>;
template <typename T>
using PrimT = T;

template <typename T, typename... Options>
constexpr bool SupportType() {
  return (std::is_same_v<T, Options> || ...);
}

namespace Std {
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::is_floating_point;
using std::is_floating_point_v;
using std::is_integral;
using std::is_integral_v;
using std::is_same;
using std::is_same_v;

template <typename T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}
}  // namespace Std

struct ShapeInfo {
  static constexpr int kMaxRank = 8;

  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t sizes[], DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, sizes, rank, sizes, format) {}
  ShapeInfo(uint8_t rank, const uint32_t sizes[], uint8_t original_rank, const uint32_t original_sizes[],
            DataFormat format)
      : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    for (int i = 0; i < rank && i < kMaxRank; ++i) shape[i] = sizes[i];
    for (int i = 0; i < original_rank && i < kMaxRank; ++i) originalShape[i] = original_sizes[i];
  }

  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  uint32_t shape[kMaxRank] = {};
  uint32_t originalShape[kMaxRank] = {};
  DataFormat dataFormat = DataFormat::ND;
};

}  // namespace AscendC

using AscendC::int4b_t;

namespace tileprobe {

template <typename T>
constexpr abi::Type type_of() {
  using abi::Type;
  if constexpr (std::is_same_v<T, half>) return Type::f16;
  if constexpr (std::is_same_v<T, bfloat16_t>) return Type::bf16;
  if constexpr (std::is_same_v<T, int4b_t>) return Type::i4;
  if constexpr (std::is_same_v<T, bool>) return Type::boolean;
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
  if constexpr (sizeof(T) == 8) return std::is_signed_v<T> ? Type::i64 : Type::u64;
  if constexpr (sizeof(T) == 4) return std::is_signed_v<T> ? Type::i32 : Type::u32;
  if constexpr (sizeof(T) == 2) return std::is_signed_v<T> ? Type::i16 : Type::u16;
  return std::is_signed_v<T> ? Type::i8 : Type::u8;
}

template <typename T>
inline constexpr abi::Type kTypeOf = type_of<std::remove_cv_t<T>>();
template <typename T>
inline constexpr int64_t kBitsOf = std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T);

/// A parameter that takes whatever converts to T, and plays no part in deducing it.
template <typename T>
using Exactly = typename std::enable_if<true, T>::type;

template <typename T>
union Pattern {
  uint64_t bits;
  T value;
};

template <typename T>
uint64_t bits_of_value(T value) {
  Pattern<T> pattern{0};
  pattern.value = value;
  return pattern.bits;
}

template <typename T>
T value_of_bits(uint64_t bits) {
  return Pattern<T>{bits}.value;
}

}  // namespace tileprobe
