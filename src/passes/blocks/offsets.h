#pragma once

#include <compare>
#include <map>
#include <tuple>
#include <unordered_map>

#include "ir/graph.h"

namespace tileprobe::passes::blocks {

/// An unknown plus a constant. Two with the same `base` are a known distance apart, whatever the scalars are.
struct Offset {
  std::size_t base = 0;  ///< 0 stands for zero.
  std::int64_t shift = 0;

  auto operator<=>(const Offset&) const = default;
};

/// Brings expressions to one form, so that `(i + 1) * 32` and `32 * i` get the same base.
class Offsets {
 public:
  Offset of(const ir::Expr& expr);
  /// From now on the scalar stands for this.
  void bind(ir::Value scalar, Offset offset) { bound_[scalar] = offset; }

 private:
  /// Multiples of atoms. An atom is a symbol, or an operation that is not linear.
  using Terms = std::map<std::size_t, std::uint64_t>;
  using Atom = std::tuple<ir::Expr::Kind, Offset, Offset>;

  Offset atom(const Atom& key);
  /// `left + factor * right`. Empty if it has too many terms to be worth keeping apart.
  std::optional<Offset> sum(Offset left, std::uint64_t factor, Offset right);
  std::size_t base_of(const Terms& terms);

  std::unordered_map<ir::Value, Offset> bound_;
  std::map<Atom, std::size_t> atoms_;
  std::map<Terms, std::size_t> bases_{{Terms(), 0}};
  std::vector<Terms> terms_{Terms()};  ///< By base.
};

}  // namespace tileprobe::passes::blocks
