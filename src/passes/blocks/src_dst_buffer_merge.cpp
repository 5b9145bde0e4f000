#include "passes/blocks/src_dst_buffer_merge.h"

#include "passes/blocks/lives.h"

namespace tileprobe::passes {
namespace blocks {
namespace {

void merge_buffers(ir::Block& block, const ir::Graph& graph) {
  const Lives lives(block, graph);
  for (std::size_t place = 0; place < block.size(); ++place) {
    ir::Node& node = block[place];
    node.attributes.erase(kInPlace);
    for (std::size_t operand = 0; operand < node.operands.size(); ++operand) {
      const auto life = lives.find(node.operands[operand]);
      if (!life || lives.all[*life].last() != place || !can_overwrite(node, operand, graph)) continue;
      node.attributes.set(kInPlace, ir::Expr(static_cast<std::int64_t>(operand)));
      break;
    }
  }
}

}  // namespace
}  // namespace blocks

ir::Graph src_dst_buffer_merge(ir::Graph graph, const Chip& /*chip*/) {
  for (ir::Node& node : graph.body) {
    if (node.is("function")) blocks::merge_buffers(node.blocks.front(), graph);
  }
  return graph;
}

}  // namespace tileprobe::passes
