#include "passes/blocks/call_accesses.h"

#include <algorithm>

#include "passes/bodies.h"

namespace tileprobe::passes::blocks {

Owners::Owners(const ir::Graph& graph) {
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.is("alias")) owners_.emplace(node.results.front(), of(node.operands.front()));
  });
}

ir::Value Owners::of(ir::Value tensor) const {
  const auto found = owners_.find(tensor);
  return found == owners_.end() ? tensor : found->second;
}

CallAccesses::CallAccesses(const ir::Graph& graph) : owners_(graph) {
  for (const ir::Node& function : graph.body) {
    if (!function.is("function")) continue;
    Callee& callee = callees_[function.attributes.integer("id")];
    callee.reaches = footprint(function, graph);
    for (const ir::Node& argument : ir::arguments_of(function.blocks.front())) {
      if (graph.type(argument.results.front()).is_scalar)
        callee.scalars.emplace_back(argument.results.front(), argument.attributes.integer("index"));
    }
  }
}

void CallAccesses::visit(const ir::Block& body,
                         const std::function<void(const ir::Node&, std::vector<GmAccess>)>& visitor) {
  Offsets offsets;  // No scalar changes within a body, so a definition there holds to its end.
  for (const ir::Node& node : body) {
    if (node.is("scalar")) offsets.bind(node.results.front(), offsets.of(node.attributes.expr("value")));
    if (!node.is("call")) continue;
    const Callee& callee = callees_.at(node.attributes.integer("callee"));
    const ir::Exprs& scalars = node.attributes.exprs("scalars");
    for (const auto& [argument, index] : callee.scalars) offsets.bind(argument, offsets.of(scalars[index]));
    std::vector<GmAccess> accesses;
    for (const Reach& reach : callee.reaches) {
      const ir::Value tensor = node.operands[reach.operand];
      accesses.push_back({reach.node, owners_.of(tensor), tensor, reach.use, {}, reach.extents});
      for (const ir::Expr& offset : reach.offsets) accesses.back().offsets.push_back(offsets.of(offset));
    }
    visitor(node, std::move(accesses));
  }
}

std::unordered_map<std::int64_t, Predecessors> gm_order_in_functions(ir::Graph& graph) {
  std::unordered_map<std::int64_t, Predecessors> orders;
  for (const ir::Node& node : graph.body) {
    if (node.is("function")) orders[node.attributes.integer("id")].resize(node.blocks.front().size());
  }
  CallAccesses calls(graph);
  rewrite_bodies(graph, [&](ir::Block body) {
    calls.visit(body, [&](const ir::Node& call, const std::vector<GmAccess>& accesses) {
      Predecessors& known = orders.at(call.attributes.integer("callee"));
      const Predecessors found = order_of(accesses, known.size(), graph);
      for (std::size_t node = 0; node < known.size(); ++node) {
        if (std::ranges::includes(known[node], found[node])) continue;
        known[node].insert(known[node].end(), found[node].begin(), found[node].end());
        sort_and_deduplicate(known[node]);
      }
    });
    return body;
  });
  return orders;
}

}  // namespace tileprobe::passes::blocks
