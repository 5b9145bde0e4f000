#pragma once

// What the types hold and how they round, from their published definitions and MPFR. It shares no code with src/.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

#include <gtest/gtest.h>
#include <mpfr.h>

#include "numeric/cast.h"
#include "numeric/simd_level.h"

namespace tileprobe::oracle {

/// Holds every element of every type.
using Number = long double;
using Code = std::uint64_t;
using Bytes = std::vector<std::uint8_t>;

inline constexpr Round kRounds[] = {Round::nearest_even, Round::nearest_away, Round::down,
                                    Round::up,           Round::toward_zero,  Round::odd};

class Real {
 public:
  explicit Real(Number value = 0, int precision = 64) {
    mpfr_init2(value_, precision);
    mpfr_set_ld(value_, value, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }

  mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

struct Format {
  int exponent_bits, fraction_bits, min_exponent;
  Number largest;
};

inline Format format_of(DType dtype) {
  if (dtype == DType::f64) return {11, 52, -1022, 0x1.fffffffffffffp1023};
  if (dtype == DType::f32) return {8, 23, -126, 0x1.fffffep127};
  if (dtype == DType::f16) return {5, 10, -14, 65504};
  if (dtype == DType::bf16) return {8, 7, -126, 0x1.fep127};
  if (dtype == DType::f8e4m3) return {4, 3, -6, 448};
  if (dtype == DType::f8e5m2) return {5, 2, -14, 57344};
  if (dtype == DType::f8e8m0) return {8, 0, -127, 0x1p127};
  return {0, 3, -22, 32768};
}

/// The exponent of the last place that a float type keeps of numbers from 2^binade to twice that.
inline int last_place(DType dtype, int binade) {
  const Format format = format_of(dtype);
  if (binade < format.min_exponent) binade = format.min_exponent;
  const int far = std::abs(binade);
  return binade - (dtype != DType::hif8 || far <= 3 ? format.fraction_bits : far <= 7 ? 2 : far <= 15 ? 1 : 0);
}

inline Number hifloat8_size(unsigned code) {
  if (code == 0x6F) return INFINITY;
  if (code < 8) return code == 0 ? 0 : std::ldexp(1.0, static_cast<int>(code) - 23);
  const int width = code >> 5 == 3 ? 4 : code >> 5 == 2 ? 3 : code >> 5 == 1 ? 2 : code >> 4 == 1 ? 1 : 0;
  const int fraction_bits = width == 4 ? 1 : width == 3 ? 2 : 3;
  const int field = (code >> fraction_bits) % (1 << width);
  const int size = width == 0 ? 0 : (1 << (width - 1)) + field % (1 << (width - 1));
  const int exponent = width > 0 && field >> (width - 1) == 1 ? -size : size;
  return std::ldexp(1 + std::ldexp(code % (1 << fraction_bits), -fraction_bits), exponent);
}

inline Number float_value(DType dtype, Code code) {
  if (dtype == DType::f8e8m0) return code == 255 ? NAN : std::ldexp(1.0, static_cast<int>(code) - 127);
  const Number sign = code >> (bits(dtype) - 1) == 1 ? -1 : 1;
  if (dtype == DType::hif8) return code == 0x80 ? NAN : sign * hifloat8_size(code % 128);
  const Format format = format_of(dtype);
  const Code one = Code{1} << format.fraction_bits, fraction = code % one;
  const int top = (1 << format.exponent_bits) - 1, field = static_cast<int>(code >> format.fraction_bits) & top;
  if (field == top && dtype != DType::f8e4m3) return fraction == 0 ? sign * INFINITY : NAN;
  if (field == top && fraction == 7) return NAN;
  if (field == 0) return sign * ldexpl(fraction, format.min_exponent - format.fraction_bits);
  return sign * ldexpl(one + fraction, field - top / 2 - format.fraction_bits);
}

inline Number value_of(DType dtype, Code code) {
  if (is_float(dtype)) return float_value(dtype, code);
  if (dtype == DType::boolean) return code != 0;
  const int unused = 64 - bits(dtype);
  return is_signed(dtype) ? Number(static_cast<std::int64_t>(code << unused) >> unused) : Number(code);
}

/// Rounds to the type's precision, with no upper limit to its range. Spoils `x`.
inline Number rounded(DType dtype, Real& x, Round round) {
  if (!mpfr_regular_p(x.get())) return mpfr_get_ld(x.get(), MPFR_RNDN);
  const int place = is_float(dtype) ? last_place(dtype, static_cast<int>(mpfr_get_exp(x.get())) - 1) : 0;
  mpfr_mul_2si(x.get(), x.get(), -place, MPFR_RNDN);
  const mpfr_rnd_t mode = round == Round::nearest_even ? MPFR_RNDN
                          : round == Round::down       ? MPFR_RNDD
                          : round == Round::up         ? MPFR_RNDU
                                                       : MPFR_RNDZ;
  const bool inexact =
      (round == Round::nearest_away ? mpfr_round(x.get(), x.get()) : mpfr_rint(x.get(), x.get(), mode));
  Number units = mpfr_get_ld(x.get(), MPFR_RNDN);
  if (round == Round::odd && inexact && fmodl(units, 2) == 0) units += copysignl(1, units);
  return ldexpl(units, place);
}

inline Number rounded(DType dtype, Number value, Round round) {
  static Real x;
  mpfr_set_ld(x.get(), dtype == DType::f8e8m0 ? fabsl(value) : value, MPFR_RNDN);
  return rounded(dtype, x, round);
}

/// Brings a rounded number into a float type's range.
inline Number limited_float(DType dtype, Number x, CastMode mode) {
  const bool saturates = mode.overflow == Overflow::saturate;
  const Number largest = format_of(dtype).largest;
  if (__builtin_isnan(x) && !saturates) return x;
  if (__builtin_isnan(x)) x = 0;
  if (x == 0) return dtype == DType::f8e8m0 ? 0x1p-127 : dtype == DType::hif8 ? 0 : x;
  if (__builtin_fabsl(x) <= largest) return x;
  const bool inward =
      mode.round == Round::toward_zero || mode.round == Round::odd || mode.round == (x > 0 ? Round::down : Round::up);
  if (saturates || dtype == DType::f8e8m0 || (inward && !__builtin_isinf(x))) return x > 0 ? largest : -largest;
  return dtype == DType::f8e4m3 ? NAN : x * INFINITY;
}

inline Number limited_integer(DType dtype, Number x, Overflow overflow) {
  if (__builtin_isnan(x) || x == 0) return 0;
  const Number span = 2 * Number(Code{1} << (bits(dtype) - 1));
  const Number lowest = is_signed(dtype) ? -span / 2 : 0, highest = lowest + (span - 1);
  if (x >= lowest && x <= highest) return x;
  if (overflow != Overflow::wrap || __builtin_isinf(x)) return x < lowest ? lowest : highest;
  x = fmodl(x, span) + 0;
  return x < lowest ? x + span : x > highest ? x - span : x;
}

/// Equal, with -0 apart from 0 and every NaN alike.
inline bool same(Number a, Number b) {
  return a == b ? !__builtin_signbit(a) == !__builtin_signbit(b) : __builtin_isnan(a) && __builtin_isnan(b);
}

inline Code code_at(DType dtype, const std::uint8_t* data, std::size_t index) {
  if (dtype == DType::i4) return data[index / 2] >> (index % 2 * 4) & 15;
  const std::size_t size = bits(dtype) / 8;
  Code code = 0;
  std::memcpy(&code, data + index * size, size);
  return code;
}

inline Bytes to_bytes(DType dtype, const std::vector<Code>& codes) {
  Bytes bytes(bytes_of(dtype, codes.size()));
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (dtype == DType::i4) bytes[i / 2] |= codes[i] << (i % 2 * 4);
    if (dtype != DType::i4) std::memcpy(&bytes[bytes_of(dtype, i)], &codes[i], bits(dtype) / 8);
  }
  return bytes;
}

inline std::vector<Code> every_code(DType dtype) {
  std::vector<Code> codes(std::size_t{1} << bits(dtype));
  for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = i;
  return codes;
}

/// Seeded codes made of a few runs of equal bits, which lie on and beside ties, limits and special values.
inline std::vector<Code> awkward_codes(DType dtype, std::size_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  const int width = bits(dtype);
  std::vector<Code> codes(count);
  for (Code& code : codes) {
    code = random() % 3 == 0 ? random() : 0;
    for (int edges = random() % 5; edges > 0; --edges) code ^= UINT64_MAX >> (64 - width + random() % width);
    if (random() % 2 == 0) code &= UINT64_MAX << random() % width;
    if (random() % 4 == 0) code += random() % 3 - 1;
    code &= UINT64_MAX >> (64 - width);
  }
  return codes;
}

/// Has `compute` fill `size` bytes at every level, expects the same bytes of each and no stray write, and returns them.
template <typename Compute>
Bytes at_every_level(std::size_t size, Compute compute) {
  const Bytes fence(64, 0xA5);
  Bytes plain;
  for (const SimdLevel level : host_simd_levels()) {
    force_simd_level(level);
    Bytes result(size + fence.size());
    std::memcpy(result.data() + size, fence.data(), fence.size());
    compute(result.data());
    EXPECT_EQ(std::memcmp(result.data() + size, fence.data(), fence.size()), 0) << name(level) << " writes too far";
    if (level == SimdLevel::plain) plain = result;
    if (result != plain) {
      ADD_FAILURE() << name(level) << " differs from the plain definition at byte "
                    << std::mismatch(result.begin(), result.end(), plain.begin()).first - result.begin();
    }
  }
  plain.resize(size);
  return plain;
}

}  // namespace tileprobe::oracle
