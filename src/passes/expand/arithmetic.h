#pragma once

// Extents and offsets, written as they are read.

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/graph.h"

namespace tileprobe::passes::expand {

using ir::Attributes;
using ir::Expr;
using ir::Exprs;
using ir::Node;
using ir::Value;

inline Expr operator+(const Expr& a, const Expr& b) { return Expr::make(Expr::Kind::add, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return Expr::make(Expr::Kind::sub, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return Expr::make(Expr::Kind::mul, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return Expr::make(Expr::Kind::div, a, b); }
inline Expr least(const Expr& a, const Expr& b) { return a == b ? a : Expr::make(Expr::Kind::min, a, b); }
inline Expr most(const Expr& a, const Expr& b) { return a == b ? a : Expr::make(Expr::Kind::max, a, b); }

inline Exprs exprs_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

inline Exprs sum_of(Exprs left, const Exprs& right) {
  for (std::size_t axis = 0; axis < left.size(); ++axis) left[axis] = left[axis] + right[axis];
  return left;
}

inline Expr product_of(const Exprs& extents) {
  return std::accumulate(extents.begin(), extents.end(), Expr(1), [](const Expr& a, const Expr& b) { return a * b; });
}

/// Whether a box is known to hold nothing.
inline bool is_empty(const Exprs& extents) { return std::ranges::count(extents, Expr(0)) > 0; }

/// Puts `middle` in the place of one axis.
template <typename Extents>
Extents with_axis(Extents extents, std::size_t axis, const Extents& middle) {
  extents.insert(extents.erase(extents.begin() + static_cast<std::ptrdiff_t>(axis)), middle.begin(), middle.end());
  return extents;
}

}  // namespace tileprobe::passes::expand
