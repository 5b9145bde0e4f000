#include "passes/tensor/common_operation_eliminate.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "ir/operation.h"
#include "passes/bodies.h"
#include "passes/tensor/editing.h"
#include "passes/tensor/node_keys.h"
#include "passes/tensor/value_lives.h"

namespace tileprobe::passes {

ir::Graph common_operation_eliminate(ir::Graph graph, const Chip& /*chip*/) {
  const ValueLives lives(graph);
  std::unordered_map<ir::Value, std::int64_t> versions;  // By owner.
  std::map<std::string, std::vector<ir::Value>> computed;
  const ir::Node* next_in_run = nullptr;
  replace_nodes(graph, [&](const ir::Node& node) -> std::vector<ir::Value> {
    if (&node != next_in_run) computed.clear();
    next_in_run = node.blocks.empty() && !node.is("set_scalar") ? &node + 1 : nullptr;
    if (node.operation->writes_operand) ++versions[lives.owner(node.operands.front())];
    const auto needs_memory = [&](ir::Value result) { return lives.needs_memory(result); };
    if (node.results.empty() || is_control(node) || std::ranges::any_of(node.results, needs_memory)) return {};
    std::string key = computation_key(node);
    for (const ir::Value operand : node.operands) append_key(key, versions[lives.owner(operand)]);
    const auto [first, is_new] = computed.try_emplace(std::move(key), node.results);
    return is_new ? std::vector<ir::Value>{} : first->second;
  });
  return graph;
}

}  // namespace tileprobe::passes
