#include "passes/expand/expand_function.h"

#include "passes/expand/expansion.h"
#include "passes/tensor/infer_memory_conflict.h"

namespace tileprobe::passes {

ir::Graph expand_function(ir::Graph graph, const Chip& chip) {
  // A pass of the user's may have brought new conflicts.
  graph = infer_memory_conflict(std::move(graph), chip);
  expand::Foresight foresight(graph);
  const ir::Block body = std::exchange(graph.body, {});

  // Rehearsals count the tiles, and find the valid shapes that change. Each change may cause another.
  constexpr int kMostRehearsals = 8;
  for (int rehearsal = 1;; ++rehearsal) {
    ir::Graph scratch = graph;
    expand::Expansion expansion(scratch, chip, foresight, true);
    expansion.expand_body(body);
    if (!expansion.has_learnt()) break;
    if (rehearsal < kMostRehearsals) continue;
    ir::walk(body, [&](const ir::Node& node) {
      if (node.is("move") || node.is("set_valid")) foresight.changing_axes[node.operands.front()] = ~0U;
    });
  }
  expand::Expansion(graph, chip, foresight, false).expand_body(body);
  return graph;
}

}  // namespace tileprobe::passes
