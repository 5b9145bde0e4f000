#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Leaves each function with the fewest arguments. A scalar that is one constant in every call, or always the same
/// distance from another, is folded into the addresses that use it. Unused arguments and functions go, and functions
/// that have become equal are kept once.
///
///     call %x, %y, scalars=[%i * 64, 0, %i * 64 + 32]   =>   call %x, %y, scalars=[%i * 64]
///     ... copy_in %0, offsets=[%s2, %s1]                     ... copy_in %0, offsets=[%s0 + 32, 0]
ir::Graph codegen_preproc(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
