#include "torch_source/extents.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/operation.h"

namespace tileprobe::torch_source {
namespace {

constexpr double kExact = 0x1p53;
constexpr double kAnything = 0x1p63;

}  // namespace

Extents::Extents(const ir::Graph& graph)
    : graph_(graph), is_partial_(graph.values.size()), scalars_(graph.values.size(), {-kAnything, kAnything}) {
  std::vector<bool> is_set(graph.values.size());
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.is("set_scalar")) is_set[node.operands.front()] = true;
  });
  // A `move` may cut a value whose uses came before it.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    ir::walk(graph.body, [&](const ir::Node& node) {
      for (const ir::Value result : node.results) {
        if (!graph.type(result).is_scalar) {
          if (!gives_whole(node)) is_partial_[result] = true;
        } else if (!is_set[result]) {
          scalars_[result] = scalar_bounds(node);
        }
      }
      const bool cuts = node.is("set_valid") || (node.is("move") && !is_whole(node.operands.back()));
      if (cuts && is_whole(node.operands.front())) is_partial_[node.operands.front()] = has_changed = true;
    });
  }
}

std::optional<std::int64_t> Extents::constant(const ir::Expr& expr) const {
  if (const auto number = expr.constant()) return number;
  const auto [least, most] = bounds(expr);
  return least == most ? std::optional(static_cast<std::int64_t>(least)) : std::nullopt;
}

bool Extents::holds(ir::Value tensor, const ir::Exprs& offsets, const Shape& shape) const {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [least, most] = bounds(offsets[axis]);
    const auto room = static_cast<double>(graph_.type(tensor).shape[axis] - shape[axis]);
    if (shape[axis] == ir::kDynamic || least < 0 || most > room) return false;
  }
  return is_whole(tensor);
}

bool Extents::keeps_all(const ir::Node& node) const {
  if (!node.attributes.has("valid")) return true;
  if (!node.attributes.has("shape")) return false;
  return std::ranges::equal(node.attributes.exprs("valid"), node.attributes.exprs("shape"),
                            [&](const ir::Expr& valid, const ir::Expr& extent) {
                              return valid == extent || bounds(valid).least >= bounds(extent).most;
                            });
}

Extents::Bounds Extents::bounds(const ir::Expr& expr) const {
  using enum ir::Expr::Kind;
  constexpr Bounds kUnknown{-kAnything, kAnything};
  const auto spanning = [&](std::initializer_list<double> corners) {
    const auto [least, most] = std::minmax(corners);
    return std::max(-least, most) < kExact ? Bounds{least, most} : kUnknown;
  };
  if (const auto number = expr.constant()) return spanning({static_cast<double>(*number)});
  if (expr.is_leaf()) return scalars_[expr.scalar()];
  const Bounds a = bounds(expr.left()), b = bounds(expr.right());
  switch (expr.kind()) {
    case add:
      return spanning({a.least + b.least, a.most + b.most});
    case sub:
      return spanning({a.least - b.most, a.most - b.least});
    case mul:
      return spanning({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
    case div:
      if (a.least < 0 || a.most >= kExact || b.least <= 0) return kUnknown;
      return {std::floor(a.least / b.most), std::floor(a.most / b.least)};
    case rem:
      return a.least >= 0 && b.least > 0 ? spanning({0, std::min(a.most, b.most - 1)}) : kUnknown;
    case min:
      return {std::min(a.least, b.least), std::min(a.most, b.most)};
    case max:
      return {std::max(a.least, b.least), std::max(a.most, b.most)};
    default:
      return kUnknown;
  }
}

Extents::Bounds Extents::scalar_bounds(const ir::Node& node) const {
  if (node.is("scalar")) return bounds(node.attributes.expr("value"));
  if (node.is("size") || node.is("valid_size")) {
    const std::int64_t extent = graph_.type(node.operands.front()).shape[node.attributes.integer("axis")];
    if (extent == ir::kDynamic) return {0, kAnything};
    const auto most = static_cast<double>(extent);
    return {node.is("size") || is_whole(node.operands.front()) ? most : 0, most};
  }
  if (node.is("loop")) {
    const Bounds start = bounds(node.attributes.expr("start")), step = bounds(node.attributes.expr("step"));
    double last = bounds(node.attributes.expr("stop")).most - 1;
    if (start.least == start.most && step.least == step.most && step.least > 0 && last < kExact)
      last -= std::fmod(last - start.least, step.least);
    if (step.least > 0 && last >= start.least) return {start.least, last};
  }
  return {-kAnything, kAnything};
}

bool Extents::gives_whole(const ir::Node& node) const {
  if (!keeps_all(node)) return false;
  if (node.attributes.has("valid") || node.is("reshape") || node.is("pad") || node.is("alias")) return true;
  if (node.is("view") || node.is("copy_in"))
    return holds(node.operands.front(), node.attributes.exprs("offsets"), graph_.type(node.results.front()).shape);
  return !node.is("pop") && std::ranges::all_of(node.operands, [&](ir::Value operand) { return is_whole(operand); });
}

}  // namespace tileprobe::torch_source
