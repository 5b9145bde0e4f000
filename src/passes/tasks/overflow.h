#pragma once

#include <span>

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes::tasks {

/// A node that needs more of a space than there is.
struct Overflow {
  ir::Node node;
  ir::Space space = ir::Space::ub;
  std::int64_t bytes = 0;
  std::vector<ir::Type> tiles;  ///< Those that are made for it, and its results.
};

/// Names the first, and a tile shape under which it fits, as do the others that have its tile shape.
[[noreturn]] void refuse_overflows(std::span<const Overflow> overflows, const ir::Graph& graph, const Chip& chip);

}  // namespace tileprobe::passes::tasks
