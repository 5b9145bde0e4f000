#include <numeric>

#include "base/error.h"
#include "ops/operands.h"
#include "ops/reduction.h"

namespace tileprobe {
namespace {

using namespace oracle;

bool is_negative(Number x) { return std::signbit(x) && !std::isnan(x); }

/// False for the ops that are not arithmetic that MPFR can give exactly.
bool exact_result(Op op, Real& result, const Operands& x) {
  Real a(x[0]), b(op == Op::relu ? 0 : x[1]), c(x[2]);
  const bool selects = op == Op::max || op == Op::min || op == Op::relu;
  mpfr_ptr out = result.get();
  if (selects && (mpfr_nan_p(a.get()) || mpfr_nan_p(b.get()))) return mpfr_set_nan(out), true;
  if (selects) return (op == Op::min ? mpfr_min : mpfr_max)(out, a.get(), b.get(), MPFR_RNDN), true;
  if (op == Op::leaky_relu && !std::signbit(x[0])) return mpfr_set(out, a.get(), MPFR_RNDN), true;
  if (op == Op::mul || op == Op::leaky_relu) return mpfr_mul(out, a.get(), b.get(), MPFR_RNDN), true;
  if (op == Op::add) return mpfr_add(out, a.get(), b.get(), MPFR_RNDN), true;
  if (op == Op::sub) return mpfr_sub(out, a.get(), b.get(), MPFR_RNDN), true;
  if (op == Op::div) return mpfr_div(out, a.get(), b.get(), MPFR_RNDN), true;
  if (op == Op::neg) return mpfr_neg(out, a.get(), MPFR_RNDN), true;
  if (op == Op::sign) return mpfr_set_si(out, (x[0] > 0) - (x[0] < 0), MPFR_RNDN), true;
  if (op == Op::signbit) return mpfr_set_si(out, is_negative(x[0]), MPFR_RNDN), true;
  if (op == Op::copysign) return mpfr_setsign(out, a.get(), is_negative(x[1]), MPFR_RNDN), true;
  if (op == Op::fmod || op == Op::remainder) mpfr_fmod(out, a.get(), b.get(), MPFR_RNDN);
  if (op == Op::remainder && mpfr_regular_p(out) && (x[0] < 0) != (x[1] < 0)) mpfr_add(out, out, b.get(), MPFR_RNDN);
  if (op == Op::remainder) mpfr_copysign(out, out, b.get(), MPFR_RNDN);
  if (op == Op::fmod || op == Op::remainder) return true;
  if (op == Op::abs) return mpfr_abs(out, a.get(), MPFR_RNDN), true;
  if (op == Op::sqrt) return mpfr_sqrt(out, a.get(), MPFR_RNDN), true;
  if (op == Op::reciprocal) return mpfr_ui_div(out, 1, a.get(), MPFR_RNDN), true;
  if (op == Op::mul_add) return mpfr_fma(out, a.get(), b.get(), c.get(), MPFR_RNDN), true;
  return false;
}

TEST(Ops, FloatArithmeticIsCorrectlyRounded) {
  for (const DType dtype : all_dtypes()) {
    if (!is_float(dtype)) continue;
    const Columns columns = operands_for(dtype);
    Real exact(0, dtype == DType::f64 ? 3300 : 600);  // Enough for any a * b + c.
    for (const Op op : all_ops()) {
      if (!accepts(op, dtype)) continue;
      SCOPED_TRACE(fmt::format("{} of {}", name(op), name(dtype)));
      const Bytes standard = applied(op, dtype, columns), saturated = applied(op, dtype, columns, Overflow::saturate);
      for (std::size_t i = 0; i < columns[0].size(); ++i) {
        const Operands x = row_of(dtype, columns, i);
        if (dtype == DType::f8e8m0 || !exact_result(op, exact, x)) break;
        const Number nearest = rounded(dtype, exact, Round::nearest_even);
        ASSERT_TRUE(
            same(load(dtype, standard.data(), i), limited_float(dtype, nearest, {})) &&
            same(load(dtype, saturated.data(), i), limited_float(dtype, nearest, {.overflow = Overflow::saturate})))
            << std::hexfloat << x[0] << " " << x[1] << " " << x[2] << " gives " << load(dtype, standard.data(), i);
      }
    }
  }
}

double one_result(Op op, DType dtype, double a, double b = 0, double c = 0) {
  return load(dtype, applied(op, dtype, {codes_of(dtype, {a}), codes_of(dtype, {b}), codes_of(dtype, {c})}).data());
}

// Each product is a tie of the narrow type, and each addend too small for fp32 to keep.
TEST(Ops, MulAddRoundsOnce) {
  EXPECT_EQ(one_result(Op::mul_add, DType::f16, 3, 683, 0x1p-24), 2050);
  EXPECT_EQ(one_result(Op::mul_add, DType::f16, 7, 293, -0x1p-24), 2050);
  EXPECT_EQ(one_result(Op::mul_add, DType::bf16, 7, 37, -0x1p-130), 258);
  EXPECT_EQ(one_result(Op::mul_add, DType::bf16, 0x1p127, 2, -0x1p127), 0x1p127);
}

/// Sets `result` to the integer that the op gives when there are no limits to its range.
void unlimited_integer(Op op, int width, Real& result, const Operands& x) {
  const auto twos = [](Number v) {
    return v < 0 ? static_cast<Code>(static_cast<std::int64_t>(v)) : static_cast<Code>(v);
  };
  const int count = x[1] < 0 || x[1] > width ? width : static_cast<int>(x[1]);
  Number value = x[0];
  if (op == Op::bit_not) value = ~twos(x[0]);
  if (op == Op::bit_and) value = twos(x[0]) & twos(x[1]);
  if (op == Op::bit_or) value = twos(x[0]) | twos(x[1]);
  if (op == Op::shift_left) value = ldexpl(x[0], count);
  if (op == Op::shift_right) value = floorl(ldexpl(x[0], -count));
  if (op == Op::bit_xor) value = twos(x[0]) ^ twos(x[1]);
  if (op == Op::gcd) value = std::gcd(static_cast<Code>(fabsl(x[0])), static_cast<Code>(fabsl(x[1])));
  if (!exact_result(op == Op::floor_div || op == Op::ceil_div ? Op::div : op, result, x)) {
    mpfr_set_ld(result.get(), value, MPFR_RNDN);
  }
  if (!mpfr_number_p(result.get())) mpfr_set_zero(result.get(), 1);  // Division by zero.
  mpfr_rint(result.get(), result.get(), op == Op::floor_div ? MPFR_RNDD : op == Op::ceil_div ? MPFR_RNDU : MPFR_RNDZ);
}

TEST(Ops, IntegersWrapOrSaturate) {
  Real exact(0, 200), span(0x1p64);
  for (const DType dtype : all_dtypes()) {
    if (is_float(dtype) || dtype == DType::boolean) continue;
    const Columns columns = operands_for(dtype);
    for (const Op op : all_ops()) {
      if (!accepts(op, dtype) || op == Op::pow) continue;
      SCOPED_TRACE(fmt::format("{} of {}", name(op), name(dtype)));
      const bool on_bits = name(op).starts_with("bit_") || name(op).starts_with("shift_");
      const Bytes wrapped = applied(op, dtype, columns), saturated = applied(op, dtype, columns, Overflow::saturate);
      for (std::size_t i = 0; i < columns[0].size(); ++i) {
        const Operands x = row_of(dtype, columns, i);
        unlimited_integer(op, bits(dtype), exact, x);
        const Number clamped = limited_integer(dtype, mpfr_get_ld(exact.get(), MPFR_RNDN), Overflow::saturate);
        mpfr_fmod(exact.get(), exact.get(), span.get(), MPFR_RNDN);
        const Number low_bits = limited_integer(dtype, mpfr_get_ld(exact.get(), MPFR_RNDN), Overflow::wrap);
        ASSERT_EQ(value_of(dtype, code_at(dtype, wrapped.data(), i)), low_bits) << x[0] << " " << x[1];
        ASSERT_EQ(value_of(dtype, code_at(dtype, saturated.data(), i)), on_bits ? low_bits : clamped)
            << x[0] << " " << x[1];
      }
    }
  }
}

TEST(Ops, IntegerPowersWrapOrSaturate) {
  Real exact(0, 400), span(0x1p64);
  for (const DType dtype : {DType::i8, DType::u8, DType::i32, DType::i64}) {
    const Columns columns = {uniform_codes(dtype, 500, -20, 20, 1), uniform_codes(dtype, 500, -4, 70, 2), {}};
    const Bytes wrapped = applied(Op::pow, dtype, columns);
    const Bytes saturated = applied(Op::pow, dtype, columns, Overflow::saturate);
    for (std::size_t i = 0; i < columns[0].size(); ++i) {
      Real base(value_of(dtype, columns[0][i])), exponent(value_of(dtype, columns[1][i]));
      mpfr_pow(exact.get(), base.get(), exponent.get(), MPFR_RNDN);
      if (mpfr_inf_p(exact.get())) mpfr_set_zero(exact.get(), 1);
      mpfr_trunc(exact.get(), exact.get());
      ASSERT_EQ(value_of(dtype, code_at(dtype, saturated.data(), i)),
                limited_integer(dtype, mpfr_get_ld(exact.get(), MPFR_RNDN), Overflow::saturate));
      mpfr_fmod(exact.get(), exact.get(), span.get(), MPFR_RNDN);
      ASSERT_EQ(value_of(dtype, code_at(dtype, wrapped.data(), i)),
                limited_integer(dtype, mpfr_get_ld(exact.get(), MPFR_RNDN), Overflow::wrap));
    }
  }
}

TEST(Ops, FloatQuotientsAreRoundedDownOrUp) {
  EXPECT_EQ(one_result(Op::floor_div, DType::f32, -7.5, 2), -4);
  EXPECT_EQ(one_result(Op::ceil_div, DType::f16, -7.5, 2), -3);
  EXPECT_EQ(one_result(Op::floor_div, DType::f32, 1, 0.1), 9);  // The fp32 nearest to 0.1 is above it.
  EXPECT_EQ(one_result(Op::floor_div, DType::bf16, 1, 0), INFINITY);
}

TEST(Ops, BoolsStayZeroOrOne) {
  EXPECT_EQ(applied(Op::bit_not, DType::boolean, {{{0, 1}}}), Bytes({1, 0}));
  EXPECT_EQ(applied(Op::add, DType::boolean, {{{0, 1, 1}, {0, 0, 1}}}), Bytes({0, 1, 1}));
}

TEST(Ops, BitOpsSeeTheCodesOfFloats) {
  EXPECT_EQ(applied(Op::copy, DType::f16, {{{0xFC01}}}, Overflow::saturate), Bytes({0x01, 0xFC}));
  EXPECT_EQ(one_result(Op::bit_or, DType::f32, 1.5, -0.0), -1.5);
}

TEST(Ops, FloatOpsRefuseIntegers) { EXPECT_THROW(one_result(Op::exp, DType::i32, 1), InputError); }

TEST(Ops, IntegerOpsRefuseFloats) { EXPECT_THROW(one_result(Op::gcd, DType::f32, 1), InputError); }

TEST(Ops, RareOpsWorkInPlaceWithABroadcastElementOfTheDestination) {
  std::vector<float> values(300);
  std::iota(values.begin(), values.end(), 7);
  const Input inputs[] = {{values.data()}, {values.data(), true}};
  apply(Op::fmod, DType::f32, values.data(), inputs, values.size());
  for (std::size_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], i % 7);
}

TEST(Ops, WorkInPlaceWithABroadcastElementOfTheDestination) {
  for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::i16, DType::i8, DType::i4}) {
    for (const std::size_t count : {1, 7, 16, 33, 64, 131}) {
      std::vector<double> values(count);
      for (std::size_t i = 0; i < count; ++i) values[i] = (i + 2) % 7;
      const Bytes source = to_bytes(dtype, codes_of(dtype, values));
      const Bytes result = at_every_level(source.size(), [&](void* dst) {
        std::memcpy(dst, source.data(), source.size());
        const Input inputs[] = {{dst, true}, {dst}};
        apply(Op::sub, dtype, dst, inputs, count);
      });
      for (std::size_t i = 0; i < count; ++i) ASSERT_EQ(load(dtype, result.data(), i), 2 - values[i]) << name(dtype);
    }
  }
}

TEST(Relate, AgreesWithTheLanguage) {
  for (const DType dtype : all_dtypes()) {
    const Columns columns = operands_for(dtype);
    const Bytes left = to_bytes(dtype, columns[0]), right = to_bytes(dtype, columns[1]);
    const std::size_t count = columns[0].size();
    for (const Relation relation :
         {Relation::lt, Relation::gt, Relation::eq, Relation::le, Relation::ge, Relation::ne}) {
      const Bytes result = at_every_level(
          count, [&](std::uint8_t* dst) { relate(relation, dtype, dst, {left.data()}, {right.data()}, count); });
      for (std::size_t i = 0; i < count; ++i) {
        const Number a = value_of(dtype, columns[0][i]), b = value_of(dtype, columns[1][i]);
        const bool answers[] = {(a < b), (a > b), a == b, a <= b, a >= b, a != b};
        ASSERT_EQ(result[i], answers[static_cast<int>(relation)]) << name(dtype) << " " << a << " " << b;
      }
    }
  }
}

struct Reduced {
  Number value;
  std::size_t index;
};

Reduced reduced(Reduction reduction, Order order, DType dtype, const std::vector<Code>& codes,
                Overflow overflow = Overflow::standard) {
  const Bytes source = to_bytes(dtype, codes);
  const Bytes result = at_every_level(8 + bytes_of(dtype, 1), [&](std::uint8_t* dst) {
    const std::size_t index = reduce(reduction, order, dtype, dst + 8, source.data(), codes.size(), overflow);
    std::memcpy(dst, &index, sizeof index);
  });
  return {load(dtype, result.data() + 8), code_at(DType::u64, result.data(), 0)};
}

Number rounded_sum(DType dtype, Number a, Number b) {
  Real exact(0, 2200);
  exact_result(Op::add, exact, {a, b});
  return limited_float(dtype, rounded(dtype, exact, Round::nearest_even), {});
}

constexpr std::size_t kCounts[] = {1, 2, 3, 7, 8, 15, 16, 17, 63, 64, 65, 100, 128, 129, 257, 1000};

TEST(Reduce, SumsRoundAtEveryStepInTheStatedOrder) {
  for (const DType dtype : kMainFloats) {
    for (const std::size_t count : kCounts) {
      const std::vector<Code> codes = uniform_codes(dtype, count, -3, 4, count);
      std::vector<Number> level;
      for (const Code code : codes) level.push_back(value_of(dtype, code));
      Number chain = level[0];
      for (std::size_t i = 1; i < count; ++i) chain = rounded_sum(dtype, chain, level[i]);
      for (; level.size() > 1; level.resize((level.size() + 1) / 2)) {
        for (std::size_t i = 0; i < level.size(); i += 2) {
          level[i / 2] = i + 1 < level.size() ? rounded_sum(dtype, level[i], level[i + 1]) : level[i];
        }
      }
      EXPECT_EQ(reduced(Reduction::sum, Order::tree, dtype, codes).value, level[0]) << name(dtype) << " " << count;
      EXPECT_EQ(reduced(Reduction::sum, Order::left_to_right, dtype, codes).value, chain)
          << name(dtype) << " " << count;
    }
  }
}

TEST(Reduce, TheFirstWinnerIsFoundAndANanWins) {
  for (const DType dtype : all_dtypes()) {
    for (const std::size_t count : kCounts) {
      for (const Reduction reduction : {Reduction::max, Reduction::min}) {
        const std::vector<Code> codes =
            count % 2 ? awkward_codes(dtype, count, 4) : uniform_codes(dtype, count, -7, 7, 5);
        const auto rank = [&](Code code) {
          const Number x = value_of(dtype, code) * (reduction == Reduction::max ? 1 : -1);
          return std::isnan(x) ? std::pair<Number, int>(INFINITY, 2) : std::pair<Number, int>(x, !std::signbit(x));
        };
        const auto best = std::ranges::max_element(codes, {}, rank);
        const Reduced result = reduced(reduction, Order::tree, dtype, codes);
        ASSERT_EQ(result.index, static_cast<std::size_t>(best - codes.begin())) << name(dtype) << " " << count;
        ASSERT_TRUE(same(result.value, static_cast<double>(value_of(dtype, *best)))) << name(dtype) << " " << count;
      }
    }
  }
}

TEST(Reduce, SumsKeepSpecialValues) {
  const auto sum = [](const std::vector<double>& values, Overflow overflow = Overflow::standard) {
    return reduced(Reduction::sum, Order::tree, DType::f16, codes_of(DType::f16, values), overflow).value;
  };
  EXPECT_TRUE(same(sum({-0.0, -0.0, -0.0}), -0.0));
  EXPECT_TRUE(std::isnan(sum({60000, 60000, -60000, -60000})));
  EXPECT_EQ(sum({60000, 60000, -32, 0}, Overflow::saturate), 65472);
  EXPECT_EQ(reduced(Reduction::sum, Order::tree, DType::i8, {100, 100}).value, -56);
}

}  // namespace
}  // namespace tileprobe
