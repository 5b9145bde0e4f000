#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tileprobe::graphs::model {

/// A symbolic integer of a graph file.
struct Expression {
  /// The operators have the numbers that the files give them.
  // clang-format off
  enum class Kind : std::uint8_t {
    plus, negate, logical_not, add, sub, mul, div, rem, eq, ne, lt, le, gt, ge, min, max,
    call, least, greatest, all, any,
    constant, symbol,
  };
  // clang-format on

  Kind kind = Kind::constant;
  std::int64_t number = 0;
  std::string name;  ///< Of a symbol, or of what is called.
  std::vector<Expression> operands;

  /// "min(GetInputShapeDim(ARG_x, 0) - (i * 16), 16)"
  [[nodiscard]] std::string text() const;
  /// Itself, and then all that it is made of.
  void walk(const std::function<void(const Expression&)>& visit) const;
};

using Expressions = std::vector<Expression>;

/// "[i * 16, 0]"
std::string text_of(const Expressions& expressions);

}  // namespace tileprobe::graphs::model
