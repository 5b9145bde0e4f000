#include "passes/expand/value_kinds.h"

namespace tileprobe::passes::expand {

std::vector<ValueKind> value_kinds(const ir::Graph& graph) {
  std::vector<ValueKind> kinds(graph.values.size());
  const auto add_memory = [&](ir::Value value, bool has_padding) {
    kinds[value] = has_padding || graph.type(value).is_dynamic() ? ValueKind::memory : ValueKind::plain_memory;
  };
  for (const ir::Value parameter : graph.parameters) add_memory(parameter, false);
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.is("declare") || node.is("alias")) add_memory(node.results.front(), node.attributes.has("valid"));
    if (node.is("set_valid")) add_memory(node.operands.front(), true);
  });
  return kinds;
}

}  // namespace tileprobe::passes::expand
