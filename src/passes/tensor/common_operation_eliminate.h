#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Computes once what a straight run of nodes computes twice.
///
///     %a = exp %x                %a = exp %x
///     %b = exp %x         =>     %s = add %a, %a
///     %s = add %a, %b
///
/// It does not look past the start or the end of a block, since what crosses those goes through GM.
ir::Graph common_operation_eliminate(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
