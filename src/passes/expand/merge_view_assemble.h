#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Hands a tile from the node that makes it to those that would load it back, within a body.
///
///     %e = exp %a
///     assemble %t, %e, offsets=[8]
///     %b = view %t, offsets=[8]        =>     %e = exp %a
///     assemble %out, %b                       assemble %out, %e
///
/// A view of a view becomes one view, equal loads and constants become one, and a tensor that nothing loads any more
/// goes with its stores. The operands of a matmul still come from GM, as do those of a node that streams.
ir::Graph merge_view_assemble(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
