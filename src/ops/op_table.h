#pragma once

// Every op's name, arity and meaning. The slow definition and each SIMD loop are made from these rows, so a new op is
// a name in `Op` and a row here.

#include <array>
#include <string_view>
#include <tuple>

#include "ops/arithmetic.h"
#include "ops/elementary.h"
#include "ops/elementwise.h"
#include "ops/rare/functions.h"

namespace tileprobe {

enum class Domain : std::uint8_t {
  floats,
  integers,
  numbers,  ///< Floats and integers.
  bits,     ///< Integers, and the codes of floats. Never saturates.
};

struct OpFacts {
  Op op;
  std::string_view name;
  int arity;
  Domain domain;
};

const OpFacts& facts(Op op);

inline constexpr int kMaxArity = 3;

/// An op that is not worth a loop for every type and level. Floats are computed in fp64, and rounded once.
struct RareOp {
  OpFacts facts;
  double (*of_reals)(double, double);
  Wide (*of_integers)(Wide, Wide) = nullptr;
};

template <double (*kFunction)(double)>
double of_first(double x, double /*absent*/) {
  return kFunction(x);
}

// clang-format off
inline constexpr RareOp kRareOps[] = {
    {{Op::exp2,      "exp2",      1, Domain::floats},   of_first<rare::exp2>},
    {{Op::expm1,     "expm1",     1, Domain::floats},   of_first<rare::expm1>},
    {{Op::log2,      "log2",      1, Domain::floats},   of_first<rare::log2>},
    {{Op::log10,     "log10",     1, Domain::floats},   of_first<rare::log10>},
    {{Op::log1p,     "log1p",     1, Domain::floats},   of_first<rare::log1p>},
    {{Op::cbrt,      "cbrt",      1, Domain::floats},   of_first<rare::cbrt>},
    {{Op::sin,       "sin",       1, Domain::floats},   of_first<rare::sin>},
    {{Op::cos,       "cos",       1, Domain::floats},   of_first<rare::cos>},
    {{Op::tan,       "tan",       1, Domain::floats},   of_first<rare::tan>},
    {{Op::asin,      "asin",      1, Domain::floats},   of_first<rare::asin>},
    {{Op::acos,      "acos",      1, Domain::floats},   of_first<rare::acos>},
    {{Op::atan,      "atan",      1, Domain::floats},   of_first<rare::atan>},
    {{Op::sinh,      "sinh",      1, Domain::floats},   of_first<rare::sinh>},
    {{Op::cosh,      "cosh",      1, Domain::floats},   of_first<rare::cosh>},
    {{Op::asinh,     "asinh",     1, Domain::floats},   of_first<rare::asinh>},
    {{Op::acosh,     "acosh",     1, Domain::floats},   of_first<rare::acosh>},
    {{Op::atanh,     "atanh",     1, Domain::floats},   of_first<rare::atanh>},
    {{Op::erfc,      "erfc",      1, Domain::floats},   of_first<rare::erfc>},
    {{Op::atan2,     "atan2",     2, Domain::floats},   rare::atan2},
    {{Op::hypot,     "hypot",     2, Domain::floats},   rare::hypot},
    {{Op::pow,       "pow",       2, Domain::numbers},  rare::pow,       rare::whole_pow},
    {{Op::fmod,      "fmod",      2, Domain::numbers},  rare::fmod,      rare::whole_fmod},
    {{Op::remainder, "remainder", 2, Domain::numbers},  rare::remainder, rare::whole_remainder},
    {{Op::floor_div, "floor_div", 2, Domain::numbers},  rare::floor_div, rare::whole_floor_div},
    {{Op::ceil_div,  "ceil_div",  2, Domain::numbers},  rare::ceil_div,  rare::whole_ceil_div},
    {{Op::gcd,       "gcd",       2, Domain::integers}, nullptr,         rare::gcd},
};
// clang-format on

/// Null for an op of `kOps`.
const RareOp* find_rare(Op op);

namespace simd {
inline namespace TILEPROBE_LEVEL {

/// Floats narrower than fp32 are computed in fp32 by `narrow_meaning`, and then rounded to their own type.
template <typename Meaning, typename NarrowMeaning>
struct OpRow {
  OpFacts facts;
  Meaning meaning;
  NarrowMeaning narrow_meaning;
};

constexpr auto row(OpFacts facts, auto meaning, auto narrow_meaning) {
  return OpRow<decltype(meaning), decltype(narrow_meaning)>{facts, meaning, narrow_meaning};
}

constexpr auto row(OpFacts facts, auto meaning) { return row(facts, meaning, meaning); }

// clang-format off
constexpr std::tuple kOps{
    row({Op::copy,        "copy",        1, Domain::bits},    [](auto x) { return x; }),
    row({Op::abs,         "abs",         1, Domain::numbers}, [](auto x) { return absolute(x); }),
    row({Op::relu,        "relu",        1, Domain::numbers}, [](auto x) { return maximum(x, decltype(x){}); }),
    row({Op::exp,         "exp",         1, Domain::floats},  [](auto x) { return exponential(x); }),
    row({Op::log,         "log",         1, Domain::floats},  [](auto x) { return logarithm(x); }),
    row({Op::sqrt,        "sqrt",        1, Domain::floats},  [](auto x) { return square_root(x); }),
    row({Op::rsqrt,       "rsqrt",       1, Domain::floats},  [](auto x) { return reciprocal_root(x); }),
    row({Op::reciprocal,  "reciprocal",  1, Domain::floats},  [](auto x) { return 1 / x; }),
    row({Op::bit_not,     "bit_not",     1, Domain::bits},    [](auto x) { return ~x; }),
    row({Op::add,         "add",         2, Domain::numbers}, [](auto a, auto b) { return a + b; }),
    row({Op::sub,         "sub",         2, Domain::numbers}, [](auto a, auto b) { return a - b; }),
    row({Op::mul,         "mul",         2, Domain::numbers}, [](auto a, auto b) { return product(a, b); }),
    row({Op::div,         "div",         2, Domain::numbers}, [](auto a, auto b) { return quotient(a, b); }),
    row({Op::max,         "max",         2, Domain::numbers}, [](auto a, auto b) { return maximum(a, b); }),
    row({Op::min,         "min",         2, Domain::numbers}, [](auto a, auto b) { return minimum(a, b); }),
    row({Op::bit_and,     "bit_and",     2, Domain::bits},    [](auto a, auto b) { return a & b; }),
    row({Op::bit_or,      "bit_or",      2, Domain::bits},    [](auto a, auto b) { return a | b; }),
    row({Op::shift_left,  "shift_left",  2, Domain::bits},    [](auto x, auto n) { return shift_left(x, n); }),
    row({Op::shift_right, "shift_right", 2, Domain::bits},    [](auto x, auto n) { return shift_right(x, n); }),
    row({Op::leaky_relu,  "leaky_relu",  2, Domain::numbers}, [](auto x, auto s) { return leaky_relu(x, s); }),
    row({Op::mul_add,     "mul_add",     3, Domain::numbers}, [](auto... x) { return mul_add(x...); },
                                                              [](auto... x) { return mul_add_to_odd(x...); }),
    row({Op::neg,         "neg",         1, Domain::numbers}, [](auto x) { return -x; }),
    row({Op::sign,        "sign",        1, Domain::numbers}, [](auto x) { return signum(x); }),
    row({Op::signbit,     "signbit",     1, Domain::numbers}, [](auto x) { return sign_bit(x); }),
    row({Op::copysign,    "copysign",    2, Domain::floats},  [](auto x, auto s) { return copy_sign(x, s); }),
    row({Op::bit_xor,     "bit_xor",     2, Domain::bits},    [](auto a, auto b) { return a ^ b; }),
    row({Op::tanh,        "tanh",        1, Domain::floats},  [](auto x) { return hyperbolic_tangent(x); }),
    row({Op::erf,         "erf",         1, Domain::floats},  [](auto x) { return error_function(x); }),
};
// clang-format on

inline constexpr std::size_t kOpCount = std::tuple_size_v<decltype(kOps)>;

/// An op as a compile-time constant.
template <Op kOp>
struct Definition {
  static constexpr auto kRow = std::get<static_cast<std::size_t>(kOp)>(kOps);
  static constexpr OpFacts kFacts = kRow.facts;
  static_assert(kFacts.op == kOp, "the rows of kOps follow the order of Op");

  /// The op's result, where `operand(i)` gives the i-th operand.
  template <bool kNarrow, typename Operand>
  TILEPROBE_INLINE static auto of(Operand operand) {
    return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      if constexpr (kNarrow) {
        return kRow.narrow_meaning(operand(kIndex)...);
      } else {
        return kRow.meaning(operand(kIndex)...);
      }
    }(std::make_index_sequence<kFacts.arity>{});
  }
};

/// The array of `make(Definition<op>{})` for every op of `kOps`.
template <typename Make>
constexpr auto for_every_op(Make make) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{make(Definition<static_cast<Op>(kIndex)>{})...};
  }(std::make_index_sequence<kOpCount>{});
}

}  // namespace TILEPROBE_LEVEL
}  // namespace simd
}  // namespace tileprobe
