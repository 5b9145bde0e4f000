#include "graphs/call_names.h"

#include "graphs/outline.h"
#include "graphs/stage.h"

namespace tileprobe::graphs {

std::unordered_map<const ir::Node*, CallNames> name_calls(const ir::Graph& graph) {
  const Survey survey(graph);
  std::unordered_map<std::int64_t, std::uint64_t> leaves;
  for (const auto& [id, function] : survey.usage.functions) leaves[id] = content_hash({function, 1}, survey);
  std::unordered_map<const ir::Node*, CallNames> names;
  const Part entry = Names().outline(graph);
  std::size_t roots = 0;
  for (const Part* body : bodies_of(entry)) {
    if (Stage::callees(*body).empty()) continue;
    const std::uint64_t hash = content_hash(body->nodes, survey);
    for (const ir::Node& call : body->nodes) {
      if (!call.is("call")) continue;
      const std::int64_t callee = call.attributes.integer("callee");
      names[&call] = {survey.opmagic(call), roots, hash, callee, leaves.at(callee)};
    }
    ++roots;
  }
  return names;
}

}  // namespace tileprobe::graphs
