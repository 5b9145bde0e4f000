#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes::blocks {

/// Gives addresses to the tiles of one space, and makes room by copying those that are needed last to scratch in GM
/// and back. Both copies are `clone`s with the hint `spill=1`. It refuses only a node whose own tiles do not fit.
void place_with_spills(ir::Block& block, ir::Graph& graph, ir::Space space, const Chip& chip);

}  // namespace tileprobe::passes::blocks
