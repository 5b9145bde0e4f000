#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "numeric/dtype.h"

namespace tileprobe {

enum class Encoding : std::uint8_t {
  ieee,     ///< Sign, biased exponent and fraction, with subnormals.
  tapered,  ///< HiFloat8: the further the exponent is from 0, the fewer fraction bits. It has no -0.
  power,    ///< A biased exponent alone: no sign, no zero.
  twos_complement,
  natural,
  truth,
};

/// A code is an element's bits, as an unsigned number.
struct TypeFacts {
  DType dtype;
  std::string_view name;
  std::string_view aliases;  ///< In lower case, between spaces.
  Encoding encoding;
  int bits;
  std::uint64_t largest_code;
  int fraction_bits = 0;            ///< Of numbers near 1.
  int min_exponent = 0;             ///< Below this power of two, values are evenly spaced.
  std::uint64_t overflow_code = 0;  ///< Infinity, or what the type has in its place.
  std::uint64_t nan_code = 0;       ///< The one NaN that results hold.
};

// clang-format off
inline constexpr TypeFacts kTypes[] = {
    {DType::f64,     "fp64",     "float64 f64 double", Encoding::ieee, 64,
                     0x7FEF'FFFF'FFFF'FFFF, 52, -1022, 0x7FF0'0000'0000'0000, 0x7FF8'0000'0000'0000},
    {DType::f32,     "fp32",     "float32 f32 float single", Encoding::ieee, 32,
                     0x7F7F'FFFF, 23, -126, 0x7F80'0000, 0x7FC0'0000},
    {DType::f16,     "fp16",     "float16 f16 half", Encoding::ieee, 16, 0x7BFF, 10, -14, 0x7C00, 0x7E00},
    {DType::bf16,    "bf16",     "bfloat16",         Encoding::ieee, 16, 0x7F7F, 7, -126, 0x7F80, 0x7FC0},
    {DType::f8e4m3,  "fp8_e4m3", "float8_e4m3fn fp8_e4m3fn f8_e4m3 f8e4m3 fp8e4m3 fp8e4m3fn e4m3 e4m3fn",
                     Encoding::ieee, 8, 0x7E, 3, -6, 0x7F, 0x7F},
    {DType::f8e5m2,  "fp8_e5m2", "float8_e5m2 f8_e5m2 f8e5m2 fp8e5m2 e5m2",
                     Encoding::ieee, 8, 0x7B, 2, -14, 0x7C, 0x7E},
    {DType::f8e8m0,  "fp8_e8m0", "float8_e8m0fnu float8_e8m0 f8_e8m0 f8e8m0 fp8e8m0 e8m0",
                     Encoding::power, 8, 0xFE, 0, -127, 0xFE, 0xFF},
    {DType::hif8,    "hif8",     "hifloat8 hf8",       Encoding::tapered, 8, 0x6E, 3, -22, 0x6F, 0x80},
    {DType::i64,     "int64",    "i64 long longlong",  Encoding::twos_complement, 64, INT64_MAX},
    {DType::i32,     "int32",    "i32 int intc",       Encoding::twos_complement, 32, INT32_MAX},
    {DType::i16,     "int16",    "i16 short",          Encoding::twos_complement, 16, INT16_MAX},
    {DType::i8,      "int8",     "i8",                 Encoding::twos_complement, 8, INT8_MAX},
    {DType::i4,      "int4",     "i4 int4b",           Encoding::twos_complement, 4, 7},
    {DType::u64,     "uint64",   "u64 ulong",          Encoding::natural, 64, UINT64_MAX},
    {DType::u32,     "uint32",   "u32 uint unsigned",  Encoding::natural, 32, UINT32_MAX},
    {DType::u16,     "uint16",   "u16 ushort",         Encoding::natural, 16, UINT16_MAX},
    {DType::u8,      "uint8",    "u8 ubyte",           Encoding::natural, 8, UINT8_MAX},
    {DType::boolean, "bool",     "bool_ boolean",      Encoding::truth, 8, 1},
};
// clang-format on

inline constexpr std::size_t kTypeCount = std::size(kTypes);

[[gnu::always_inline]] constexpr const TypeFacts& facts(DType dtype) { return kTypes[static_cast<int>(dtype)]; }

[[gnu::always_inline]] constexpr bool is_float(const TypeFacts& type) { return type.nan_code != 0; }

/// A type as a compile-time constant.
template <DType kDType>
struct Type {
  static constexpr DType kId = kDType;
  static constexpr TypeFacts kFacts = facts(kDType);
  static constexpr bool kFloat = is_float(kFacts);
  static_assert(kFacts.dtype == kDType, "the rows of kTypes follow the order of DType");

  using Code = std::tuple_element_t<(kFacts.bits > 8) + (kFacts.bits > 16) + (kFacts.bits > 32),
                                    std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;
  using Integer = std::conditional_t<kFacts.encoding == Encoding::twos_complement, std::make_signed_t<Code>, Code>;

  /// The C++ type of an element in memory; its code, where C++ has no such type.
  using Stored =
      std::conditional_t<kDType == DType::f64, double, std::conditional_t<kDType == DType::f32, float, Integer>>;
};

/// Calls `body(Type<dtype>{})`: the one place where a run-time type becomes a C++ type.
template <std::size_t kRow = 0, typename Body>
constexpr decltype(auto) visit_type(DType dtype, Body&& body) {
  constexpr DType kCandidate = kTypes[kRow].dtype;
  if constexpr (kRow + 1 < kTypeCount) {
    if (dtype != kCandidate) return visit_type<kRow + 1>(dtype, std::forward<Body>(body));
  }
  return body(Type<kCandidate>{});
}

}  // namespace tileprobe
