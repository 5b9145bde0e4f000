#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Reorders each function so that its pipes work side by side: list scheduling by the estimated time at which a node
/// could start.
///
///     %a = copy_in %x ...           %a = copy_in %x ...
///     %e = exp %a                   %b = copy_in %x ...
///     copy_out %y, %e ...     =>    %e = exp %a
///     %b = copy_in %x ...           copy_out %y, %e ...
///
/// A node moves up only while its result fits beside all that is live on the way, and an order that could not be placed
/// without spills is not taken. Stores keep their order, so atomic sums keep their bits.
ir::Graph ooo_schedule(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
