#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Makes each task a `call`. Tasks that have the same nodes, types and sites share one `function`, whose arguments are
/// their GM tensors and the numbers in which they differ.
///
///                                                     function id=0 {
///     task { %a = copy_in %x, offsets=[0] ... }         %g = argument index=0, dtype=fp32, rank=1
///     task { %b = copy_in %x, offsets=[8] ... }   =>    %at = argument index=0
///                                                       %a = copy_in %g, offsets=[%at] ...
///                                                     }
///                                                     call %x, callee=0, scalars=[0], id=0
///                                                     call %x, callee=0, scalars=[8], id=1
///
/// A function has the values and the hints of its first task. Numbers that differ by a constant share an argument.
ir::Graph subgraph_to_function(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
