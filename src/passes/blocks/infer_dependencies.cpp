#include "passes/blocks/infer_dependencies.h"

#include "passes/blocks/call_accesses.h"
#include "passes/blocks/precedence.h"
#include "passes/bodies.h"

namespace tileprobe::passes {

ir::Graph infer_dependencies(ir::Graph graph, const Chip& /*chip*/) {
  blocks::CallAccesses calls(graph);
  rewrite_bodies(graph, [&](ir::Block body) {
    std::vector<blocks::GmAccess> accesses;
    ir::Exprs ids;
    calls.visit(body, [&](const ir::Node& call, std::vector<blocks::GmAccess> own) {
      for (blocks::GmAccess& access : own) {
        access.actor = ids.size();
        accesses.push_back(std::move(access));
      }
      ids.emplace_back(call.attributes.integer("id"));
    });
    const blocks::Predecessors predecessors = blocks::order_of(accesses, ids.size(), graph);
    blocks::Precedence precedence;
    std::size_t place = 0;
    for (ir::Node& node : body) {
      if (!node.is("call")) continue;
      ir::Exprs after;
      for (const std::size_t earlier : precedence.add(predecessors[place++])) after.push_back(ids[earlier]);
      node.attributes.set("after", std::move(after));
    }
    return body;
  });
  return graph;
}

}  // namespace tileprobe::passes
