// The 16-bit floats of scalar code. They convert here, not in the core, because kernels use them in constants.
#pragma once

#include <stdint.h>

#include "tileprobe/export.h"

/// Tells the simulator of a conversion, which it could not see otherwise.
TILEPROBE_API void tileprobe_narrowed(double value, int fraction_bits);

namespace tileprobe {

/// Rounds to nearest even, into a 16-bit format with so many fraction bits.
constexpr uint16_t narrow_float(double value, int fraction_bits) {
  if (!__builtin_is_constant_evaluated()) tileprobe_narrowed(value, fraction_bits);
  const auto wide = __builtin_bit_cast(uint64_t, value);
  const uint64_t sign = wide >> 63 << 15;
  const uint64_t infinity = 0x7FFFULL >> fraction_bits << fraction_bits;
  if (value != value) return static_cast<uint16_t>(sign | infinity | 1ULL << (fraction_bits - 1));
  const int exponent = static_cast<int>(wide >> 52 & 0x7FF) - 1023 + (1 << (14 - fraction_bits)) - 1;
  const int shift = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
  if (shift > 54) return static_cast<uint16_t>(sign);
  const uint64_t significand = (wide << 12 >> 12) | 1ULL << 52;
  const uint64_t rounded = (significand + (1ULL << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
  const uint64_t code = (static_cast<uint64_t>(exponent < 1 ? 0 : exponent - 1) << fraction_bits) + rounded;
  return static_cast<uint16_t>(sign | (code < infinity ? code : infinity));
}

constexpr float widen_half(uint32_t code) {
  const uint32_t sign = code >> 15 << 31;
  const uint32_t rest = (code & 0x7FFF) << 13;
  if ((code & 0x7C00) == 0x7C00) return __builtin_bit_cast(float, sign | 0x7F800000 | rest);
  return __builtin_bit_cast(float, sign | rest) * 0x1p112F;
}

constexpr float widen_bfloat16(uint32_t code) { return __builtin_bit_cast(float, code << 16); }

}  // namespace tileprobe

#define TILEPROBE_FLOAT16(Name, kFractionBits, widen)                                                     \
  struct Name {                                                                                           \
    uint16_t bits;                                                                                        \
    Name() = default;                                                                                     \
    template <typename T, typename = decltype(static_cast<double>(*static_cast<const T*>(nullptr)))>      \
    constexpr Name(T value) : bits(tileprobe::narrow_float(static_cast<double>(value), kFractionBits)) {} \
    constexpr operator float() const { return tileprobe::widen(bits); }                                   \
    constexpr Name operator-() const { return -static_cast<float>(*this); }                               \
    constexpr Name& operator+=(float other) { return *this = *this + other; }                             \
    constexpr Name& operator-=(float other) { return *this = *this - other; }                             \
    constexpr Name& operator*=(float other) { return *this = *this * other; }                             \
    constexpr Name& operator/=(float other) { return *this = *this / other; }                             \
  };

TILEPROBE_FLOAT16(half, 10, widen_half)
TILEPROBE_FLOAT16(bfloat16_t, 7, widen_bfloat16)
#undef TILEPROBE_FLOAT16
