#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Gives each tile the space in which it is made. Where a node wants it in another, a `view` moves it there, and has
/// the hints `asis` and `tobe`. A view that is wanted in several spaces is made once in each.
///
///     %c = matmul %a, %b : fp32[16, 16]       %c = matmul %a, %b : fp32[16, 16] in l0c
///     %e = exp %c : fp32[16, 16]        =>    %u = view %c, ..., asis=l0c, tobe=ub : fp32[16, 16] in ub
///                                             %e = exp %u : fp32[16, 16] in ub
///
/// A `fixpipe` cast that the copy out of L0C can do stays in L0C. Refuses a graph that is not cut into tiles.
ir::Graph assign_memory_type(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
