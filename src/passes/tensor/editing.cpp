#include "passes/tensor/editing.h"

#include <numeric>

namespace tileprobe::passes {
namespace {

void replace_nodes_in(ir::Block& block, std::vector<ir::Value>& stand_ins,
                      const std::function<std::vector<ir::Value>(ir::Node&)>& equal_values) {
  for (ir::Node& node : block) {
    for (ir::Value& operand : node.operands) operand = stand_ins[operand];
    const std::vector<ir::Value> equals = equal_values(node);
    for (ir::Block& inner : node.blocks) replace_nodes_in(inner, stand_ins, equal_values);
    for (std::size_t i = 0; i < equals.size(); ++i) stand_ins[node.results[i]] = equals[i];
  }
  std::erase_if(block, [&](const ir::Node& node) {
    return !node.results.empty() && stand_ins[node.results.front()] != node.results.front();
  });
}

}  // namespace

ir::Attributes inherited_hints(const ir::Node& node) {
  ir::Attributes hints;
  for (const std::string_view key : {"magic", "label", "part_of", "at"}) {
    if (const ir::Attribute* hint = node.attributes.find(key)) hints.set(key, *hint);
  }
  return hints;
}

void edit_expressions(ir::Attributes& attributes,
                      const std::function<ir::Expr(std::string_view key, const ir::Expr&)>& edit) {
  for (const auto& [key, value] : attributes.all()) {
    if (const auto* one = std::get_if<ir::Expr>(&value)) {
      attributes.set(key, edit(key, *one));
    } else if (const auto* many = std::get_if<ir::Exprs>(&value)) {
      ir::Exprs edited;
      for (const ir::Expr& item : *many) edited.push_back(edit(key, item));
      attributes.set(key, std::move(edited));
    }
  }
}

void replace_nodes(ir::Graph& graph, const std::function<std::vector<ir::Value>(ir::Node&)>& equal_values) {
  std::vector<ir::Value> stand_ins(graph.values.size());
  std::iota(stand_ins.begin(), stand_ins.end(), 0);
  replace_nodes_in(graph.body, stand_ins, equal_values);
}

}  // namespace tileprobe::passes
