#include "passes/tasks/valid_shapes.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>

#include "base/error.h"
#include "ir/operation.h"
#include "passes/bodies.h"

namespace tileprobe::passes::tasks {
namespace {
namespace validity {

using ir::Expr;
using ir::Exprs;
using ir::Node;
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

Expr larger(const Expr& a, const Expr& b) {
  if (a == b || bounds_of(a).first >= bounds_of(b).second) return a;
  return bounds_of(b).first >= bounds_of(a).second ? b : Expr::make(max, a, b);
}

Expr clamped(const Expr& expr, std::int64_t extent) {
  const Expr positive = larger(expr, 0);
  return bounds_of(positive).second <= extent ? positive : Expr::make(min, positive, extent);
}

struct Operand {
  Shape shape;
  Exprs valid;
};

/// What a rule is given. `valid` starts as all of the result.
struct Given {
  const Node& node;
  const ir::Graph& graph;
  std::vector<Operand> operands;
  Shape shape;
  Exprs valid;

  [[nodiscard]] std::int64_t axis() const { return node.attributes.integer("axis"); }
};

void stated(Given& given) {
  if (!given.node.attributes.has("valid")) return;
  std::ranges::transform(given.node.attributes.exprs("valid"), given.shape, given.valid.begin(), clamped);
}

void whole(Given& /*given*/) {}
void of_first(Given& given) { given.valid = given.operands[0].valid; }
void of_indices(Given& given) { given.valid = given.operands[1].valid; }

void of_view(Given& given) {
  if (given.node.attributes.has("valid")) return stated(given);
  const Exprs& offsets = given.node.attributes.exprs("offsets");
  for (std::size_t axis = 0; axis < offsets.size(); ++axis)
    given.valid[axis] = clamped(Expr::make(sub, given.operands[0].valid[axis], offsets[axis]), given.shape[axis]);
}

void of_elementwise(Given& given) {
  std::for_each(given.operands.rbegin(), given.operands.rend(), [&](const Operand& operand) {
    const std::size_t added = given.shape.size() - operand.shape.size();
    for (std::size_t axis = 0; axis < operand.shape.size(); ++axis) {
      if (operand.shape[axis] == given.shape[added + axis]) given.valid[added + axis] = operand.valid[axis];
    }
  });
}

void of_expand(Given& given) { given.node.attributes.has("valid") ? stated(given) : of_elementwise(given); }

void of_bitcast(Given& given) {
  const int from = bits(given.graph.type(given.node.operands[0]).dtype);
  const int to = bits(given.graph.type(given.node.results[0]).dtype), unit = std::max({from, to, 8});
  of_first(given);
  given.valid.back() = Expr::make(mul, Expr::make(div, given.valid.back(), unit / from), unit / to);
}

void of_permute(Given& given) {
  std::ranges::transform(given.node.attributes.integers("axes"), given.valid.begin(),
                         [&](std::int64_t axis) { return given.operands[0].valid[axis]; });
}

/// Over the parts from `first` to `last`, in halves, so that the expressions stay shallow.
Exprs reach_of(const Given& given, std::size_t first, std::size_t last, std::int64_t& start) {
  if (last - first > 1) {
    Exprs reach = reach_of(given, first, (first + last) / 2, start);
    std::ranges::transform(reach, reach_of(given, (first + last) / 2, last, start), reach.begin(), larger);
    return reach;
  }
  Exprs reach = given.operands[first].valid;
  Expr& along = reach[given.axis()];
  if (start > 0) along = Expr::make(mul, Expr::make(add, along, start), Expr::make(gt, along, 0));
  start += given.operands[first].shape[given.axis()];
  return reach;
}

void of_concat(Given& given) {
  std::int64_t start = 0;
  given.valid = reach_of(given, 0, given.operands.size(), start);
}

void with_axis_as(Given& given, const Exprs& middle) {
  of_first(given);
  given.valid.insert(given.valid.erase(given.valid.begin() + given.axis()), middle.begin(), middle.end());
}

void of_reduce(Given& given) { with_axis_as(given, Exprs(given.node.attributes.flag("keepdim") ? 1 : 0, 1)); }
void of_index_select(Given& given) { with_axis_as(given, given.operands[1].valid); }

void of_sort(Given& given) {
  of_first(given);
  if (given.node.attributes.has("count")) given.valid[given.axis()] = given.node.attributes.integer("count");
}

void of_decimate(Given& given) {
  with_axis_as(given, {Expr::make(div, given.operands[0].valid[given.axis()], given.node.attributes.integer("step"))});
}

void of_deinterleave(Given& given) {
  of_first(given);
  if (given.operands.size() == 1) given.valid.back() = Expr::make(div, given.valid.back(), 2);
}

void of_unfold(Given& given) { given.valid.front() = given.operands[0].valid.front(); }

void of_matmul(Given& given) {
  const Operand &a = given.operands[0], &b = given.operands[1];
  for (std::size_t axis = 0; axis + 2 < a.shape.size(); ++axis)
    given.valid[axis] = (a.shape[axis] == 1 && b.shape[axis] != 1 ? b : a).valid[axis];
  given.valid.end()[-2] = a.valid.end()[given.node.attributes.flag("a_trans") ? -1 : -2];
  given.valid.back() = b.valid.end()[given.node.attributes.flag("b_trans") ? -2 : -1];
}

struct Rule {
  std::string_view operation;
  void (*apply)(Given&);
};

// clang-format off
constexpr Rule kRules[] = {
    {"view", of_view},       {"full", stated},          {"pad", stated},           {"reshape", stated},
    {"iota", whole},         {"uniform", whole},        {"clone", of_first},       {"scan", of_first},
    {"triangle", of_first},  {"scatter", of_first},     {"interleave", of_first},  {"gather", of_indices},
    {"expand", of_expand},   {"bitcast", of_bitcast},   {"permute", of_permute},   {"concat", of_concat},
    {"reduce", of_reduce},   {"arg_reduce", of_reduce}, {"sort", of_sort},         {"decimate", of_decimate},
    {"unfold", of_unfold},   {"matmul", of_matmul},     {"index_select", of_index_select},
    {"deinterleave", of_deinterleave},
};
// clang-format on

}  // namespace validity
}  // namespace

const ir::Exprs& ValidShapes::of(ir::Value tensor) {
  const auto [known, is_new] = known_.try_emplace(tensor);
  invariant(!is_new || gm_.has(tensor), "a tile is made before its use");
  for (std::int64_t axis = 0; is_new && axis < std::ssize(graph_.type(tensor).shape); ++axis) {
    scalars_.push_back(graph_.make("valid_size", {tensor}, {{"axis", ir::Expr(axis)}}, kNoSite));
    known->second.push_back(ir::Expr::symbol(scalars_.back().results.front()));
  }
  return known->second;
}

ir::Exprs ValidShapes::of_results(const ir::Node& node) {
  using namespace validity;
  const Shape shape = graph_.type(node.results.front()).shape;
  Given given{node, graph_, {}, shape, Exprs(shape.begin(), shape.end())};
  if (!node.is("view") || !node.attributes.has("valid")) {
    for (const ir::Value operand : node.operands) given.operands.push_back({graph_.type(operand).shape, of(operand)});
  }
  const Rule* rule = std::ranges::find(kRules, node.operation->name, &Rule::operation);
  if (rule == std::end(kRules) && node.operation->spread != ir::Spread::elementwise)
    refuse("{} has no place in a Tile Graph", describe(node, graph_));
  (rule == std::end(kRules) ? of_elementwise : rule->apply)(given);
  return std::move(given.valid);
}

void ValidShapes::learn(const ir::Node& node) {
  if (node.results.empty()) return;
  ir::Exprs valid = of_results(node);
  for (ir::Expr& extent : valid) {
    if (validity::size_of(extent) <= validity::kLargestExpr) continue;
    scalars_.push_back(graph_.make("scalar", {}, {{"value", extent}}, node.site));
    extent = ir::Expr::symbol(scalars_.back().results.front());
  }
  for (const ir::Value result : node.results) known_[result] = valid;
}

void ValidShapes::define_scalars(const ir::Block& users, ir::Block& into) {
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

ir::Block with_valid_loads(ir::Block body, ir::Graph& graph, const GmTensors& gm) {
  ValidShapes valid(graph, gm);
  ir::Block done, work;
  for (ir::Node& node : body) {
    if (gm.is_load(node) && !node.attributes.has("valid")) {
      valid.learn(node);
      node.attributes.set("valid", valid.of(node.results.front()));
    }
    (is_control(node) ? done : work).push_back(std::move(node));
  }
  valid.define_scalars(work, done);
  std::ranges::move(work, std::back_inserter(done));
  return done;
}

}  // namespace tileprobe::passes::tasks
