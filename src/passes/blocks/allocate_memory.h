#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Gives each tile of a function an address within its space. Tiles that are not live together share bytes.
///
///     %a = copy_in %x ... in ub             %a = copy_in %x ... in ub at 0
///     %e = exp %a, in_place=0 in ub   =>    %e = exp %a, in_place=0 in ub at 0
///     %m = reduce %e ... in ub              %m = reduce %e ... in ub at 4096
///
/// Where no order of placement fits, tiles are spilled. A task's scratch in GM gets offsets of its own, from 0.
ir::Graph allocate_memory(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
