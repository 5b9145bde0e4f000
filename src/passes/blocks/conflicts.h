#pragma once

// Which accesses to GM must keep their order.

#include "passes/blocks/offsets.h"
#include "passes/footprint.h"

namespace tileprobe::passes::blocks {

struct GmAccess {
  std::size_t actor = 0;  ///< A call of a body, or a node of a function.
  ir::Value memory = 0;   ///< The parameter or the `declare`.
  ir::Value tensor = 0;   ///< That, or an alias of it.
  Use use = Use::read;
  std::vector<Offset> offsets;  ///< None if it may touch any element.
  Shape extents;
};

/// For each actor, earlier ones that it waits for: sorted, and each once.
using Predecessors = std::vector<std::vector<std::size_t>>;

/// The accesses come in the order of their actors. Any two that may conflict are joined by a path. Boxes are known to
/// be apart if on some axis their offsets have one base and their ranges do not meet.
Predecessors order_of(const std::vector<GmAccess>& accesses, std::size_t actors, const ir::Graph& graph);

void sort_and_deduplicate(std::vector<std::size_t>& places);

}  // namespace tileprobe::passes::blocks
