#include "passes/pipeline.h"

#include "passes/auto_cast.h"

namespace tileprobe::passes {

std::vector<Pass> pipeline() {
  using enum Level;
  const auto cast = [](ir::Graph graph, const Chip& chip) { return auto_cast(std::move(graph), chip.is_950()); };
  return {
      // Tensor Graph.
      {.name = "AutoCast", .level = tensor, .run = cast, .changes_rounding = true},

      // Tile Graph: from here on only parameters, `declare` and `alias` are whole tensors. The rest are tiles.

      // Tile Graph, placed: each tile has a space and belongs to one task.

      // Block Graph: the tasks are functions.

      // Execute Graph.
  };
}

}  // namespace tileprobe::passes
