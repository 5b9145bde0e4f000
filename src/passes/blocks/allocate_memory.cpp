#include "passes/blocks/allocate_memory.h"

#include "passes/blocks/placement.h"
#include "passes/blocks/spilling.h"

namespace tileprobe::passes {
namespace blocks {
namespace {

void allocate_tiles(ir::Block& block, ir::Graph& graph, const Chip& chip) {
  Lives lives(block, graph);
  // GM is the first of the spaces and goes last, since spills add to it.
  for (std::size_t index = kSpaceCount; index-- > 0;) {
    const auto space = static_cast<ir::Space>(index);
    if (const std::optional<Addresses> addresses = place(lives, space, chip)) {
      for (std::size_t life = 0; life < lives.all.size(); ++life) {
        if (lives.all[life].space == space) graph.values[lives.all[life].tile].type.address = (*addresses)[life];
      }
    } else {
      place_with_spills(block, graph, space, chip);
      lives = Lives(block, graph);
    }
  }
}

}  // namespace
}  // namespace blocks

ir::Graph allocate_memory(ir::Graph graph, const Chip& chip) {
  for (ir::Node& node : graph.body) {
    if (node.is("function")) blocks::allocate_tiles(node.blocks.front(), graph, chip);
  }
  return graph;
}

}  // namespace tileprobe::passes
