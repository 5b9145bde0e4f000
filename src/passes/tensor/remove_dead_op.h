#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Removes what has no effect on a parameter, a `print` or a `save`.
///
///     %t = declare
///     %e = exp %x
///     assemble %t, %e      =>
///     move %out, %x              move %out, %x
///
/// A write lives as long as anything reads that memory, and a loop or a branch as long as anything in it lives.
ir::Graph remove_dead_op(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
