#include <map>

#include "base/error.h"
#include "numeric/oracle.h"

namespace tileprobe {
namespace {

using namespace oracle;

std::vector<Number> values_of(DType dtype, const std::vector<Code>& codes) {
  std::vector<Number> values;
  for (const Code code : codes) values.push_back(value_of(dtype, code));
  return values;
}

/// The value of each code of a type of up to 16 bits, else null.
const Number* value_table(DType dtype) {
  static std::map<DType, std::vector<Number>> tables;
  if (bits(dtype) > 16) return nullptr;
  if (!tables.contains(dtype)) tables[dtype] = values_of(dtype, every_code(dtype));
  return tables[dtype].data();
}

std::vector<Number> all_rounded(DType to, std::vector<Number> values, Round round) {
  for (Number& value : values) value = to == DType::boolean ? value != 0 : rounded(to, value, round);
  return values;
}

void expect_cast(DType to, DType from, const Bytes& source, const std::vector<Number>& unlimited, CastMode mode) {
  SCOPED_TRACE(
      fmt::format("{} to {}, round {}, overflow {}", name(from), name(to), int(mode.round), int(mode.overflow)));
  const std::size_t count = unlimited.size();
  const Bytes result =
      at_every_level(bytes_of(to, count), [&](void* dst) { cast(to, dst, from, source.data(), count, mode); });
  const Number *table = value_table(to), *wanted = unlimited.data();
  const std::uint8_t* data = result.data();
  const bool to_float = is_float(to);
  for (std::size_t i = 0; i < count; ++i) {
    const Number expected =
        to_float ? limited_float(to, wanted[i], mode) : limited_integer(to, wanted[i], mode.overflow);
    const Number actual = table ? table[code_at(to, data, i)] : value_of(to, code_at(to, data, i));
    if (!same(actual, expected)) {
      FAIL() << std::hexfloat << value_of(from, code_at(from, source.data(), i)) << " gives " << actual << ", not "
             << expected;
    }
  }
}

/// To every type. Without `every_mode`, it saturates, wraps and makes exact casts only in the usual round mode.
void expect_casts(DType from, const std::vector<Code>& codes, bool every_mode) {
  const Bytes source = to_bytes(from, codes);
  const std::vector<Number> values = values_of(from, codes);
  for (const Round round : kRounds) {
    const std::vector<Number> whole = all_rounded(DType::i64, values, round);
    for (const DType to : all_dtypes()) {
      const bool holds_all = bits(from) <= 16 && (to == DType::f64 || to == DType::f32);
      const bool integer = !is_float(to) && to != DType::boolean;
      const bool brief = !every_mode && round != Round::nearest_even;
      if (brief && (holds_all || to == DType::boolean || (integer && !is_float(from)))) continue;
      const std::vector<Number> unlimited = holds_all ? values : integer ? whole : all_rounded(to, values, round);
      expect_cast(to, from, source, unlimited, {round, Overflow::standard});
      if (brief) continue;
      expect_cast(to, from, source, unlimited, {round, Overflow::saturate});
      expect_cast(to, from, source, unlimited, {round, Overflow::wrap});
    }
  }
}

/// Each power of two near the limits of the narrower types, and the ties below and above it, with their neighbours.
std::vector<Code> boundary_codes(DType dtype) {
  std::vector<Code> codes;
  for (const int exponent : {-150, -149, -134, -133, -127, -126, -25, -24, -23, -22, -15, -14, -10, -9, -6, -1,
                             0,    3,    7,    8,    9,    15,   16,  22,  23,  24,  31,  32,  52,  63, 64, 128}) {
    for (const int precision : {2, 3, 4, 8, 11, 24, 60}) {
      for (const double near_one : {1 + std::ldexp(1, -precision), 1 - std::ldexp(0.5, -precision)}) {
        for (const double sign : {1, -1}) {
          Code code = 0;
          store(dtype, &code, 0, sign * std::ldexp(near_one, exponent));
          for (const Code near : {code - 1, code, code + 1}) codes.push_back(near & UINT64_MAX >> (64 - bits(dtype)));
        }
      }
    }
  }
  return codes;
}

TEST(Cast, EveryValueOfTheNarrowTypesAgreesWithMpfr) {
  for (const DType from : all_dtypes()) {
    if (bits(from) <= 16) expect_casts(from, every_code(from), bits(from) <= 8);
  }
}

TEST(Cast, SeededValuesAgreeWithMpfr) {
  for (const DType from : all_dtypes()) {
    if (bits(from) >= 16) expect_casts(from, awkward_codes(from, bits(from) == 16 ? 503 : 2003, 1), true);
  }
}

TEST(Cast, BoundaryValuesAgreeWithMpfr) {
  for (const DType from : all_dtypes()) {
    if (bits(from) > 16) expect_casts(from, boundary_codes(from), true);
  }
}

Code code_of(DType dtype, double value, CastMode mode = {}) {
  Code code = 0;
  store(dtype, &code, 0, value, mode);
  return code;
}

double through(DType dtype, double value, CastMode mode = {}) {
  const Code code = code_of(dtype, value, mode);
  return load(dtype, &code);
}

TEST(Cast, RoundModesMeanWhatTheirNamesSay) {
  const double halves[] = {2048, 2050, 2048, 2050, 2048, 2050}, integers[] = {-2, -3, -3, -2, -2, -3};
  for (int i = 0; i < 6; ++i) {
    EXPECT_EQ(through(DType::f16, 2049, {kRounds[i]}), halves[i]);
    EXPECT_EQ(through(DType::i32, -2.5, {kRounds[i]}), integers[i]);
  }
}

TEST(Cast, Int64RoundsOnce) {
  const std::int64_t just_over_a_tie = (1LL << 60) + (1LL << 36) + 1;  // A double would drop the 1.
  float result = 0;
  cast(DType::f32, &result, DType::i64, &just_over_a_tie, 1);
  EXPECT_EQ(result, 0x1.000002p60F);
}

TEST(Cast, HiFloat8HasItsPublishedCodes) {
  EXPECT_EQ(code_of(DType::hif8, 14), 0b0'01'01'110U);
  EXPECT_EQ(code_of(DType::hif8, NAN), 0x80U);
  EXPECT_EQ(code_of(DType::hif8, -INFINITY), 0xEFU);
  EXPECT_EQ(code_of(DType::hif8, -0.0), 0U);
  EXPECT_EQ(code_of(DType::hif8, -0x1p-23, {Round::nearest_away}), 0x81U);
  EXPECT_EQ(code_of(DType::hif8, 40960, {Round::nearest_away}), 0x6FU);
}

TEST(Cast, GivesOneNanButCopiesKeepTheirBits) {
  const std::uint32_t odd_nan = 0xFF812345;
  std::uint32_t copy = 0;
  std::uint16_t half = 0;
  cast(DType::f32, &copy, DType::f32, &odd_nan, 1);
  cast(DType::f16, &half, DType::f32, &odd_nan, 1);
  EXPECT_EQ(copy, odd_nan);
  EXPECT_EQ(half, 0x7E00);
}

TEST(Cast, WorksInPlaceAtAnyLengthAndAlignment) {
  for (const DType from : {DType::f64, DType::f32, DType::i32, DType::f16}) {
    for (const DType to : {DType::f16, DType::bf16, DType::i8, DType::i4}) {
      for (const std::size_t count : {0, 1, 15, 16, 17, 1025}) {
        const Bytes source = to_bytes(from, awkward_codes(from, count + 1, 2));
        const Bytes apart =
            at_every_level(bytes_of(to, count), [&](void* dst) { cast(to, dst, from, source.data(), count); });
        Bytes shifted(source.size() + 1);
        std::memcpy(&shifted[1], source.data(), source.size());
        cast(to, &shifted[1], from, &shifted[1], count);
        for (std::size_t i = 0; i < count; ++i) ASSERT_EQ(code_at(to, &shifted[1], i), code_at(to, apart.data(), i));
      }
    }
  }
}

TEST(Cast, AnOddNumberOfInt4LeavesTheNextAlone) {
  const std::int8_t values[] = {1, -2, 100};
  std::uint8_t packed[] = {0, 0x50}, copy[] = {0, 0x30};
  cast(DType::i4, packed, DType::i8, values, 3);
  cast(DType::i4, copy, DType::i4, packed, 3);
  EXPECT_EQ(Bytes({packed[0], packed[1], copy[0], copy[1]}), Bytes({0xE1, 0x57, 0xE1, 0x37}));
}

TEST(RoundToWhole, AgreesWithMpfr) {
  for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::bf16, DType::f8e4m3, DType::f8e5m2}) {
    const std::vector<Code> codes = bits(dtype) > 16 ? boundary_codes(dtype) : every_code(dtype);
    const Bytes source = to_bytes(dtype, codes);
    for (const Round round : kRounds) {
      const Bytes result = at_every_level(
          source.size(), [&](void* dst) { round_to_whole(dtype, dst, source.data(), codes.size(), round); });
      for (std::size_t i = 0; i < codes.size(); ++i) {
        const Number x = value_of(dtype, codes[i]);
        ASSERT_TRUE(same(load(dtype, result.data(), i), rounded(DType::i64, x, round))) << name(dtype) << " " << x;
      }
    }
  }
}

TEST(AllFinite, FindsOneBadElementAnywhere) {
  constexpr std::size_t kCount = 301;
  for (const DType dtype : all_dtypes()) {
    const std::vector<Code> codes = bits(dtype) > 8 ? awkward_codes(dtype, 1500, 3) : every_code(dtype);
    for (std::size_t i = 0; i < codes.size(); ++i) {
      Bytes data(bytes_of(dtype, kCount + 1), 0);
      store(dtype, data.data(), kCount, NAN);
      std::memcpy(&data[bytes_of(dtype, i * 7 % kCount)], &codes[i], bytes_of(dtype, 1));
      const Bytes answer = at_every_level(1, [&](std::uint8_t* dst) { *dst = all_finite(dtype, data.data(), kCount); });
      ASSERT_EQ(answer[0] == 1, std::isfinite(value_of(dtype, codes[i]))) << name(dtype) << " " << codes[i];
    }
  }
}

TEST(DType, FactsMatchTheValuesThatItHolds) {
  for (const DType dtype : all_dtypes()) {
    if (bits(dtype) > 16) continue;
    Number most = 0, least = INFINITY, above_one = INFINITY;
    for (const Number x : values_of(dtype, every_code(dtype))) {
      if (std::isfinite(x)) most = std::max(most, x);
      if (x > 0) least = std::min(least, x);
      if (x > 1) above_one = std::min(above_one, x);
    }
    EXPECT_EQ(largest(dtype), most) << name(dtype);
    EXPECT_EQ(smallest(dtype), least) << name(dtype);
    EXPECT_EQ(epsilon(dtype), dtype == DType::boolean ? 1 : above_one - 1) << name(dtype);
  }
  EXPECT_EQ(largest(DType::f32), std::numeric_limits<float>::max());
  EXPECT_EQ(smallest(DType::f64), std::numeric_limits<double>::denorm_min());
  EXPECT_EQ(epsilon(DType::f64), std::numeric_limits<double>::epsilon());
  EXPECT_EQ(largest(DType::u64), 0x1p64);
}

TEST(DType, IsKnownByItsUsualNames) {
  for (const DType dtype : all_dtypes()) EXPECT_EQ(parse_dtype(name(dtype)), dtype);
  EXPECT_EQ(parse_dtype("torch.Float8_E4M3FN"), DType::f8e4m3);
  EXPECT_EQ(parse_dtype("bfloat16_t"), DType::bf16);
  EXPECT_EQ(parse_dtype("std::uint8_t"), DType::u8);
  EXPECT_EQ(parse_dtype("DT_FLOAT"), DType::f32);
  for (const char* text : {"", " ", "_t", "float64 f64", "complex64", "float8_e4m3fnuz"}) {
    EXPECT_EQ(parse_dtype(text), std::nullopt) << text;
  }
}

TEST(SimdLevel, OneThatTheCpuLacksIsRefused) {
  const bool on_arm = host_simd_levels().back() == SimdLevel::neon;
  EXPECT_THROW(force_simd_level(on_arm ? SimdLevel::avx2 : SimdLevel::neon), InputError);
}

TEST(SimdLevel, TheEnvironmentChoosesIt) {
  setenv("TILEPROBE_SIMD", "plain", 1);
  EXPECT_EQ(detail::choose_simd_level(), SimdLevel::plain);
  setenv("TILEPROBE_SIMD", "mmx", 1);
  EXPECT_THROW(detail::choose_simd_level(), InputError);
  unsetenv("TILEPROBE_SIMD");
  EXPECT_EQ(detail::choose_simd_level(), host_simd_levels().back());
}

}  // namespace
}  // namespace tileprobe
