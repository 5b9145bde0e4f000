#pragma once

#include "passes/tasks/units.h"

namespace tileprobe::passes::tasks {

/// Units that hand tiles to each other on one core, in an order that keeps few tiles alive.
using Group = std::vector<std::size_t>;

/// The groups may run one after another in this order, and so may the pieces of one that is cut anywhere.
///
/// Each unit gets a level, which falls along every way through GM: from a store to what overlaps it, between spaces,
/// and from a tile that many units want. A group is what hangs together within a level, so groups form no cycle.
std::vector<Group> group(const Units& units);

}  // namespace tileprobe::passes::tasks
