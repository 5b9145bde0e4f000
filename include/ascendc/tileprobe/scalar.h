// Helpers for the kernel's own arithmetic.
#pragma once

#include "tileprobe/tensors.h"

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit; }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
constexpr int32_t CeilDivision(int32_t value, int32_t unit) { return unit == 0 ? 0 : (value + unit - 1) / unit; }
constexpr uint32_t Ceil(uint32_t value, uint32_t unit) { return DivCeil(value, unit); }

template <typename T>
constexpr float ToFloat(T value) {
  return value;
}

constexpr bfloat16_t ToBfloat16(float value) { return value; }
constexpr bfloat16_t Cast(float value) { return value; }
constexpr float Cast(bfloat16_t value) { return value; }

template <typename From, typename To, RoundMode kMode>
To Cast(From value) {
  using tileprobe::kTypeOf;
  return tileprobe::value_of_bits<To>(
      tileprobe::abi::tileprobe_cast_scalar(kTypeOf<From>, kTypeOf<To>, kMode, tileprobe::bits_of_value(value)));
}

template <typename From, typename To, RoundMode kMode>
To ScalarCast(From value) {
  return Cast<From, To, kMode>(value);
}

template <int kBit>
constexpr int64_t GetBitCount(uint64_t value) {
  return __builtin_popcountll(kBit != 0 ? value : ~value);
}

/// The place of the first such bit from the low end, or -1.
template <int kBit>
constexpr int64_t GetSFFValue(uint64_t value) {
  return __builtin_ffsll(static_cast<int64_t>(kBit != 0 ? value : ~value)) - 1;
}

constexpr int64_t CountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }

/// Gives -1 if all bits are alike.
constexpr int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

// Their names before version 9.
template <int kBit>
constexpr int64_t ScalarGetCountOfValue(uint64_t value) {
  return GetBitCount<kBit>(value);
}

template <int kBit>
constexpr int64_t ScalarGetSFFValue(uint64_t value) {
  return GetSFFValue<kBit>(value);
}

constexpr int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

}  // namespace AscendC

// The compiler's own name. A template, so that a function of this name in the kernel wins.
template <typename = void>
constexpr int64_t clz(uint64_t value) {
  return AscendC::CountLeadingZero(value);
}
