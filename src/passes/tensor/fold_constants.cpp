#include "passes/tensor/fold_constants.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "ir/operation.h"
#include "ir/run/interpreter.h"
#include "passes/tensor/editing.h"
#include "passes/tensor/value_lives.h"
#include "tensor/layout.h"

namespace tileprobe::passes {
namespace {

class ConstantFolder {
 public:
  explicit ConstantFolder(ir::Graph& graph) : graph_(graph), lives_(graph) {}

  void fold(ir::Block block, ir::Block& into) {
    for (ir::Node& node : block) {
      if (node.is("set_scalar") && node.attributes.flag("frozen")) continue;
      edit_expressions(node.attributes, [&](std::string_view key, const ir::Expr& expr) {
        // A constant there would change the result's type.
        return key == "shape" ? expr : expr.substituted([&](ir::Value scalar) { return known(scalar); });
      });
      if (unwrap(node, into)) continue;
      for (ir::Block& inner : node.blocks) fold(std::exchange(inner, {}), inner);
      fold_scalar(node);
      fold_tensor(node);
      into.push_back(std::move(node));
    }
  }

 private:
  [[nodiscard]] ir::Expr known(ir::Value scalar) const {
    const auto found = scalars_.find(scalar);
    return found == scalars_.end() ? ir::Expr::symbol(scalar) : found->second;
  }

  /// A block that never runs must stay if a later node uses one of its values.
  [[nodiscard]] bool can_go(const ir::Block& block) const {
    bool is_used = false;
    ir::walk(block, [&](const ir::Node& node) {
      is_used |= std::ranges::any_of(node.results, [&](ir::Value result) { return lives_.escapes(result); });
    });
    return !is_used;
  }

  /// Puts what is known to run in the place of a loop or a branch.
  bool unwrap(ir::Node& node, ir::Block& into) {
    if (node.is("if")) {
      const auto condition = node.attributes.expr("condition").constant();
      const std::size_t taken = condition != 0 ? 0 : 1;
      if (!condition || !can_go(node.blocks[1 - taken])) return false;
      fold(std::move(node.blocks[taken]), into);
      return true;
    }
    if (!node.is("loop")) return false;
    const auto start = node.attributes.expr("start").constant(), stop = node.attributes.expr("stop").constant(),
               step = node.attributes.expr("step").constant();
    if (!start || !stop || !step || *step <= 0 || *start < 0) return false;
    if (*stop <= *start) return can_go(node.blocks.front()) && !lives_.escapes(node.results.front());
    if (*stop - *start > *step) return false;
    ir::Block body = std::move(node.blocks.front());
    become_scalar(node, *start);
    fold_scalar(node);
    into.push_back(std::move(node));
    fold(std::move(body), into);
    return true;
  }

  static void become_scalar(ir::Node& node, std::int64_t value) {
    ir::Attributes attributes = inherited_hints(node);
    attributes.set("value", ir::Expr(value));
    node = {ir::find_operation("scalar"), {}, node.results, std::move(attributes), {}, node.site};
  }

  void fold_scalar(ir::Node& node) {
    if (node.is("size")) {
      const std::int64_t extent = graph_.type(node.operands.front()).shape[node.attributes.integer("axis")];
      if (extent != ir::kDynamic) become_scalar(node, extent);
    }
    if (!node.is("scalar") || lives_.needs_memory(node.results.front())) return;
    if (const auto value = node.attributes.expr("value").constant()) scalars_[node.results.front()] = *value;
  }

  void fold_tensor(ir::Node& node) {
    const auto is_constant = [&](ir::Value operand) { return constants_.contains(operand); };
    if (node.operation->spread == ir::Spread::elementwise && std::ranges::all_of(node.operands, is_constant)) {
      if (const auto value = element_of(node)) become_constant(node, *value);
    }
    if (!node.is("full") || node.attributes.has("valid") || lives_.needs_memory(node.results.front())) return;
    bool has_symbols = false;
    node.attributes.for_each_symbol([&](ir::Value /*scalar*/) { has_symbols = true; });
    if (!has_symbols) constants_[node.results.front()] = *node.attributes.find("value");
  }

  /// Empty where `full` might not give the same bits.
  [[nodiscard]] std::optional<double> element_of(const ir::Node& node) const {
    const DType dtype = graph_.type(node.results.front()).dtype;
    ir::Graph one;
    one.parameters = {one.add_value({dtype, {1}})};
    const auto add = [&](std::string_view operation, std::vector<ir::Value> operands, ir::Attributes attributes) {
      return one.body.emplace_back(one.make(operation, std::move(operands), std::move(attributes), kNoSite)).results;
    };
    std::vector<ir::Value> operands;
    for (const ir::Value operand : node.operands) {
      operands.push_back(add("full", {},
                             {{"dtype", std::string(name(graph_.type(operand).dtype))},
                              {"shape", ir::Exprs{1}},
                              {"value", constants_.at(operand)}})
                             .front());
    }
    bool has_symbols = false;
    node.attributes.for_each_symbol([&](ir::Value /*scalar*/) { has_symbols = true; });
    if (has_symbols || bits(dtype) < 8) return std::nullopt;
    add("move", {one.parameters.front(), add(node.operation->name, operands, node.attributes).front()}, {});
    const ir::Argument result{allocate(dtype, {1})};
    ir::interpret(one, {&result, 1}, {.tracks = false});
    const double value = result.tensor.at(0);
    return std::isnan(value) || (!is_float(dtype) && std::abs(value) >= 0x1p53) ? std::nullopt : std::optional(value);
  }

  void become_constant(ir::Node& node, double value) {
    const ir::Type& type = graph_.type(node.results.front());
    ir::Attributes attributes = inherited_hints(node);
    if (const ir::Attribute* tile = node.attributes.find("vec_tile")) attributes.set("vec_tile", *tile);
    attributes.set("dtype", std::string(name(type.dtype)));
    attributes.set("shape", ir::Exprs(type.shape.begin(), type.shape.end()));
    attributes.set("value", is_float(type.dtype) ? ir::Attribute(value) : ir::Expr(static_cast<std::int64_t>(value)));
    node = {ir::find_operation("full"), {}, node.results, std::move(attributes), {}, node.site};
  }

  ir::Graph& graph_;
  ValueLives lives_;
  std::unordered_map<ir::Value, std::int64_t> scalars_;
  std::unordered_map<ir::Value, ir::Attribute> constants_;  // The values of tensors that are all valid.
};

}  // namespace

ir::Graph fold_constants(ir::Graph graph, const Chip& /*chip*/) {
  ConstantFolder folder(graph);
  folder.fold(std::exchange(graph.body, {}), graph.body);
  return graph;
}

}  // namespace tileprobe::passes
