#include "passes/tensor/remove_redundant_reshape.h"

#include <algorithm>
#include <unordered_map>

#include "ir/operation.h"
#include "passes/tensor/editing.h"
#include "passes/tensor/value_lives.h"

namespace tileprobe::passes {

ir::Graph remove_redundant_reshape(ir::Graph graph, const Chip& /*chip*/) {
  const ValueLives lives(graph);
  std::vector<bool> is_all_valid(graph.values.size());
  for (const ir::Value parameter : graph.parameters) is_all_valid[parameter] = true;
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.is("set_valid")) is_all_valid[node.operands.front()] = false;
  });
  const auto gives_all_valid = [&](const ir::Node& node) {
    if (node.operation->spread == ir::Spread::elementwise || node.is("bind") || node.is("permute") || node.is("reduce"))
      return std::ranges::all_of(node.operands, [&](ir::Value operand) -> bool { return is_all_valid[operand]; });
    return (node.is("reshape") || node.is("full")) &&
           (!node.attributes.has("valid") || node.attributes.exprs("valid") == node.attributes.exprs("shape"));
  };

  std::unordered_map<ir::Value, ir::Value> sources;  // Of the reshapes that keep all of their source.
  replace_nodes(graph, [&](ir::Node& node) -> std::vector<ir::Value> {
    if (node.results.size() != 1 || !gives_all_valid(node) || lives.needs_memory(node.results.front())) return {};
    const ir::Value result = node.results.front();
    is_all_valid[result] = true;
    if (!node.is("reshape")) return {};
    ir::Value& source = node.operands.front();
    if (const auto earlier = sources.find(source); earlier != sources.end()) source = earlier->second;
    if (!is_all_valid[source] || !lives.may_share(result, source)) return {};
    sources[result] = source;
    return graph.type(source) == graph.type(result) ? std::vector{source} : std::vector<ir::Value>{};
  });
  return graph;
}

}  // namespace tileprobe::passes
