#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Removes copies that nothing can tell from their source: `bind`, `clone`, and a cast, a view, a permutation or a
/// concatenation that changes nothing.
///
///     %c = clone %x
///     %v = view %c, shape=[8], offsets=[0]      =>     %e = exp %x
///     %e = exp %v
///
/// A copy stays if it is written, or if its source changes while it is needed.
ir::Graph remove_redundant_op(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
