#include "passes/tasks/tile_validity.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>

#include "base/error.h"
#include "passes/expand/valid_shapes.h"

namespace tileprobe::passes::tasks {
namespace {
namespace validity {

using ir::Expr;
using enum Expr::Kind;

/// A larger expression gets a scalar of its own, so that none grows with the length of a chain.
constexpr int kLargestExpr = 32;

int size_of(const Expr& expr) { return expr.is_leaf() ? 1 : 1 + size_of(expr.left()) + size_of(expr.right()); }

/// The least and the greatest value, as far as `min` and `max` tell.
std::pair<std::int64_t, std::int64_t> bounds_of(const Expr& expr) {
  if (const auto value = expr.constant()) return {*value, *value};
  if (expr.kind() != min && expr.kind() != max) return {INT64_MIN, INT64_MAX};
  const auto a = bounds_of(expr.left()), b = bounds_of(expr.right());
  if (expr.kind() == min) return {std::min(a.first, b.first), std::min(a.second, b.second)};
  return {std::max(a.first, b.first), std::max(a.second, b.second)};
}

Expr clamped(Expr expr, std::int64_t extent) {
  if (bounds_of(expr).first < 0) expr = Expr::make(max, expr, 0);
  return bounds_of(expr).second > extent ? Expr::make(min, expr, extent) : expr;
}

}  // namespace validity
}  // namespace

const ir::Exprs& TileValidity::of(ir::Value tensor) {
  const auto [known, is_new] = known_.try_emplace(tensor);
  invariant(!is_new || gm_.has(tensor), "a tile is made before its use");
  for (std::int64_t axis = 0; is_new && axis < std::ssize(graph_.type(tensor).shape); ++axis) {
    scalars_.push_back(graph_.make("valid_size", {tensor}, {{"axis", ir::Expr(axis)}}, kNoSite));
    known->second.push_back(ir::Expr::symbol(scalars_.back().results.front()));
  }
  return known->second;
}

ir::Exprs TileValidity::of_results(const ir::Node& node) {
  std::vector<expand::Extents> operands;
  if (!node.is("view") || !node.attributes.has("valid")) {
    for (const ir::Value operand : node.operands)
      operands.push_back({expand::exprs_of(graph_.type(operand).shape), of(operand)});
  }
  const Shape& shape = graph_.type(node.results.front()).shape;
  ir::Exprs valid = expand::valid_shape_of(node, operands, expand::exprs_of(shape));
  std::ranges::transform(valid, shape, valid.begin(), validity::clamped);
  return valid;
}

void TileValidity::learn(const ir::Node& node) {
  if (node.results.empty()) return;
  ir::Exprs valid = of_results(node);
  for (ir::Expr& extent : valid) {
    if (validity::size_of(extent) <= validity::kLargestExpr) continue;
    scalars_.push_back(graph_.make("scalar", {}, {{"value", extent}}, node.site));
    extent = ir::Expr::symbol(scalars_.back().results.front());
  }
  for (const ir::Value result : node.results) known_[result] = valid;
}

void TileValidity::define_scalars(const ir::Block& users, ir::Block& into) {
  std::unordered_set<ir::Value> used;
  const auto note_uses = [&](const ir::Node& node) {
    node.attributes.for_each_symbol([&](ir::Value symbol) { used.insert(symbol); });
  };
  ir::walk(users, note_uses);
  ir::Block needed;
  for (auto scalar = scalars_.rbegin(); scalar != scalars_.rend(); ++scalar) {
    if (used.contains(scalar->results.front())) note_uses(needed.emplace_back(*scalar));
  }
  std::move(needed.rbegin(), needed.rend(), std::back_inserter(into));
}

}  // namespace tileprobe::passes::tasks
