#include "passes/expand/valid_shapes.h"

#include "base/error.h"
#include "ir/operation.h"

namespace tileprobe::passes::expand {
namespace validity {
namespace {

struct Given {
  const Node& node;
  std::span<const Extents> operands;
  const Exprs& shape;

  [[nodiscard]] const Attributes& attributes() const { return node.attributes; }
  [[nodiscard]] std::size_t axis() const { return attributes().integer("axis"); }
  [[nodiscard]] const Exprs& valid(std::size_t operand = 0) const { return operands[operand].valid; }
  [[nodiscard]] Exprs stated_or(const Exprs& other) const {
    return attributes().has("valid") ? attributes().exprs("valid") : other;
  }
};

Exprs all(const Given& given) { return given.shape; }
Exprs stated(const Given& given) { return given.stated_or(given.shape); }
Exprs as_source(const Given& given) { return given.valid(); }
Exprs as_indices(const Given& given) { return given.valid(1); }

Exprs rest(const Given& given) {
  if (given.attributes().has("valid")) return given.attributes().exprs("valid");
  Exprs valid = given.valid();
  for (std::size_t axis = 0; axis < valid.size(); ++axis)
    valid[axis] = valid[axis] - given.attributes().exprs("offsets")[axis];
  return valid;
}

Exprs broadcast(const Given& given) {
  Exprs valid = given.shape;
  for (auto operand = given.operands.rbegin(); operand != given.operands.rend(); ++operand) {
    const std::size_t added = valid.size() - operand->shape.size();
    for (std::size_t axis = 0; axis < operand->shape.size(); ++axis) {
      if (operand->shape[axis] == given.shape[added + axis]) valid[added + axis] = operand->valid[axis];
    }
  }
  return valid;
}

Exprs expanded(const Given& given) { return given.stated_or(broadcast(given)); }

Exprs reduced(const Given& given) {
  return with_axis(given.valid(), given.axis(), Exprs(given.attributes().flag("keepdim") ? 1 : 0, 1));
}

Exprs sorted(const Given& given) {
  if (!given.attributes().has("count")) return given.valid();
  return with_axis(given.valid(), given.axis(), {given.attributes().expr("count")});
}

Exprs selected(const Given& given) {
  return with_axis(given.attributes().has("shape") ? given.stated_or(given.attributes().exprs("shape")) : given.valid(),
                   given.axis(), given.valid(1));
}

Exprs decimated(const Given& given) {
  return with_axis(given.valid(), given.axis(), {given.valid()[given.axis()] / given.attributes().expr("step")});
}

Exprs deinterleaved(const Given& given) {
  Exprs valid = given.valid();
  if (given.operands.size() == 1) valid.back() = valid.back() / 2;
  return valid;
}

Exprs reinterpreted(const Given& given) {
  Exprs valid = given.valid();
  const std::int64_t from = given.operands[0].shape.back().constant().value_or(0);
  const std::int64_t to = given.shape.back().constant().value_or(0);
  if (from > 0 && to > 0) valid.back() = to >= from ? valid.back() * (to / from) : valid.back() / (from / to);
  return valid;
}

Exprs permuted(const Given& given) {
  Exprs valid;
  for (const std::int64_t axis : given.attributes().integers("axes")) valid.push_back(given.valid()[axis]);
  return valid;
}

Exprs joined(const Given& given) {
  const std::size_t along = given.axis();
  Exprs valid = given.valid();
  Expr start = given.operands[0].shape[along];
  for (const Extents& part : given.operands.subspan(1)) {
    Exprs reach = part.valid;
    reach[along] = (reach[along] + start) * Expr::make(Expr::Kind::gt, reach[along], 0);
    std::ranges::transform(valid, reach, valid.begin(), most);
    start = start + part.shape[along];
  }
  return valid;
}

Exprs unfolded(const Given& given) { return with_axis(given.shape, 0, {given.valid().front()}); }

Exprs multiplied(const Given& given) {
  const Extents &a = given.operands[0], &b = given.operands[1];
  Exprs valid = a.valid;
  for (std::size_t axis = 0; axis + 2 < valid.size(); ++axis) {
    if (a.shape[axis] == Expr(1) && b.shape[axis] != Expr(1)) valid[axis] = b.valid[axis];
  }
  valid.end()[-2] = a.valid.end()[given.attributes().flag("a_trans") ? -1 : -2];
  valid.back() = b.valid.end()[given.attributes().flag("b_trans") ? -2 : -1];
  return valid;
}

// clang-format off
constexpr std::pair<std::string_view, Exprs (*)(const Given&)> kRules[] = {
    {"view", rest},           {"copy_in", rest},          {"full", stated},        {"declare", stated},
    {"alias", stated},        {"reshape", stated},        {"pad", stated},         {"expand", expanded},
    {"iota", all},            {"uniform", all},           {"bind", as_source},     {"clone", as_source},
    {"scan", as_source},      {"triangle", as_source},    {"scatter", as_source},  {"interleave", as_source},
    {"reduce", reduced},      {"arg_reduce", reduced},    {"sort", sorted},        {"deinterleave", deinterleaved},
    {"gather", as_indices},   {"index_select", selected}, {"decimate", decimated}, {"bitcast", reinterpreted},
    {"permute", permuted},    {"concat", joined},         {"unfold", unfolded},    {"matmul", multiplied},
};
// clang-format on

}  // namespace
}  // namespace validity

Exprs valid_shape_of(const Node& node, std::span<const Extents> operands, const Exprs& shape) {
  const validity::Given given{node, operands, shape};
  if (node.operation->spread == ir::Spread::elementwise) return validity::broadcast(given);
  for (const auto& [operation, rule] : validity::kRules) {
    if (node.is(operation)) return rule(given);
  }
  refuse("the compiler has no rule for the valid shape of `{}`", node.operation->name);
}

}  // namespace tileprobe::passes::expand
