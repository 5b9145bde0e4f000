#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Every result is a copy in the IR, but on the device `view`, `bind` and `reshape` only name memory, and `full` has
/// none. This pass adds a `clone` wherever that would show.
///
///     %old = view %x                %v = view %x
///     assemble %x, %new      =>     %old = clone %v
///     move %out, %old               assemble %x, %new
///                                   move %out, %old
///
/// Afterwards the result of those four is never written, has no alias, is not used after its block, and its source does
/// not change while it is needed. No write reads the memory that it writes. `print` and `save` are gone, with whatever
/// served only them. Running the pass again changes nothing.
ir::Graph infer_memory_conflict(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
