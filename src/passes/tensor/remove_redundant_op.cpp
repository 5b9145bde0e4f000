#include "passes/tensor/remove_redundant_op.h"

#include <algorithm>

#include "passes/tensor/editing.h"
#include "passes/tensor/value_lives.h"

namespace tileprobe::passes {
namespace {

/// For a node whose result has the type of its only operand.
bool is_plain_copy(const ir::Node& node, const ir::Type& type) {
  const ir::Attributes& attributes = node.attributes;
  if (node.is("cast")) return !attributes.has("round") && !attributes.has("overflow");
  if (node.is("permute")) return std::ranges::is_sorted(attributes.integers("axes"));
  if (node.is("view"))
    return !type.is_dynamic() && !attributes.has("valid") &&
           attributes.exprs("offsets") == ir::Exprs(type.shape.size());
  return node.is("bind") || node.is("clone") || node.is("concat") || (node.is("expand") && !attributes.has("valid"));
}

}  // namespace

ir::Graph remove_redundant_op(ir::Graph graph, const Chip& /*chip*/) {
  const ValueLives lives(graph);
  replace_nodes(graph, [&](const ir::Node& node) -> std::vector<ir::Value> {
    if (node.operands.size() != 1 || node.results.size() != 1) return {};
    const ir::Value source = node.operands.front(), copy = node.results.front();
    if (graph.type(source) != graph.type(copy) || !is_plain_copy(node, graph.type(copy))) return {};
    return lives.may_share(copy, source) ? node.operands : std::vector<ir::Value>{};
  });
  return graph;
}

}  // namespace tileprobe::passes
