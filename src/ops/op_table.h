#pragma once

// Every op's name, arity and meaning. The slow definition and each SIMD loop are made from these rows, so a new op is
// a name in `Op` and a row here.

#include <array>
#include <string_view>
#include <tuple>

#include "ops/arithmetic.h"
#include "ops/elementary.h"
#include "ops/elementwise.h"

namespace tileprobe {

enum class Domain : std::uint8_t {
  floats,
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

/// The array of `make(Definition<op>{})` for every op.
template <typename Make>
constexpr auto for_every_op(Make make) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{make(Definition<static_cast<Op>(kIndex)>{})...};
  }(std::make_index_sequence<kOpCount>{});
}

}  // namespace TILEPROBE_LEVEL
}  // namespace simd
}  // namespace tileprobe
