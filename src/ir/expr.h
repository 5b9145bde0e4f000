#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "numeric/dtype.h"

namespace tileprobe::ir {

/// A tensor or a scalar of a graph: an index into `Graph::values`.
using Value = std::uint32_t;

/// A 64-bit integer that may be known only at run time. Arithmetic wraps, `div` and `rem` round towards zero, and a
/// relation gives 1 or 0.
class Expr {
 public:
  // clang-format off
  enum class Kind : std::uint8_t {
    constant, symbol,
    add, sub, mul, div, rem, min, max, eq, ne, lt, le, gt, ge, bit_and, bit_or,
  };
  // clang-format on

  /// Nesting past this is refused.
  static constexpr int kMaxDepth = 1000;

  Expr(std::int64_t constant = 0) : number_(constant) {}  // NOLINT(google-explicit-constructor)
  static Expr symbol(Value scalar);
  /// Folds constants, and drops a zero that is added and a one that multiplies.
  static Expr make(Kind kind, Expr left, Expr right);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_leaf() const { return !operands_; }
  [[nodiscard]] std::optional<std::int64_t> constant() const {
    return kind_ == Kind::constant ? std::optional(number_) : std::nullopt;
  }
  [[nodiscard]] Value scalar() const { return static_cast<Value>(number_); }
  [[nodiscard]] const Expr& left() const;
  [[nodiscard]] const Expr& right() const;

  /// `scalars` is indexed by Value. Empty if it divides by zero.
  [[nodiscard]] std::optional<std::int64_t> evaluate(std::span<const std::int64_t> scalars) const;

  /// Collects like terms, so that `(i + 1) * 32 - i * 32` becomes 32.
  [[nodiscard]] Expr simplified() const;

  void for_each_symbol(const std::function<void(Value)>& visit) const;
  [[nodiscard]] Expr substituted(const std::function<Expr(Value)>& replacement) const;

  /// Of structure, not of value.
  bool operator==(const Expr& other) const;

 private:
  struct Operands;

  Kind kind_ = Kind::constant;
  std::int64_t number_ = 0;
  std::shared_ptr<const Operands> operands_;
};

using tileprobe::name;

/// As the enumerator is spelt.
std::string_view name(Expr::Kind kind);
std::optional<Expr::Kind> parse_expr_kind(std::string_view text);

}  // namespace tileprobe::ir
