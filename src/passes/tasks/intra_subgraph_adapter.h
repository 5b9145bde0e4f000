#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Sends each tile that another task takes through a tensor in GM. Its valid shape travels as an expression.
///
///                                        %g = declare shape=[16, 16]
///     task { %c = matmul ... }     =>    task { %c = matmul ...
///                                               assemble %g, %c }
///     task { %u = view %c }              task { %u = view %g, valid=[min(%rows, 16), 16] }
ir::Graph intra_subgraph_adapter(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
