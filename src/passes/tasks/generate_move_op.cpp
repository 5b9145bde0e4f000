#include "passes/tasks/generate_move_op.h"

#include <unordered_map>

#include "ir/operation.h"
#include "passes/tasks/tile_form.h"

namespace tileprobe::passes {
namespace tasks {
namespace {

void generate_moves(ir::Block& task, const ir::Graph& graph, const GmTensors& gm) {
  std::unordered_map<ir::Value, ir::Value> before_cast;
  for (ir::Node& node : std::exchange(task, {})) {
    if (node.is("cast") && graph.type(node.results.front()).space == ir::Space::l0c) {
      before_cast[node.results.front()] = node.operands.front();
      continue;
    }
    if (gm.is_load(node)) node.operation = ir::find_operation("copy_in");
    if (node.is("assemble")) {
      node.operation = ir::find_operation("copy_out");
      if (const auto wide = before_cast.find(node.operands[1]); wide != before_cast.end())
        node.operands[1] = wide->second;
    }
    node.attributes.erase("asis");
    node.attributes.erase("tobe");
    task.push_back(std::move(node));
  }
}

}  // namespace
}  // namespace tasks

ir::Graph generate_move_op(ir::Graph graph, const Chip& /*chip*/) {
  const tasks::GmTensors gm(graph);
  ir::walk(graph.body, [&](ir::Node& node) {
    if (node.is("task")) tasks::generate_moves(node.blocks.front(), graph, gm);
  });
  return graph;
}

}  // namespace tileprobe::passes
