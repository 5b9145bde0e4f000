#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Cuts each body into `task` blocks, each for one cube core or one vector core, which follow its control nodes.
///
///     %a = view %x, offsets=[0]          task core=vector {
///     %b = view %x, offsets=[8]            %a = view %x, offsets=[0]
///     %c = exp %a                  =>      %c = exp %a
///     %d = exp %b                          assemble %y, %c, offsets=[0]
///     assemble %y, %c, offsets=[0]       }
///     assemble %y, %d, offsets=[8]       task core=vector { ... }
///
/// A task follows the data for as long as its tiles fit the chip. Loads, views and constants are made again in each
/// task that needs them. Only a `view` takes a tile of another task. The tasks may run in the order of the text, and
/// loads and stores that may overlap keep their order. Refuses a node that does not fit the chip by itself.
ir::Graph graph_partition(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
