#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Works out what is known before the kernel runs: scalars, the sizes of static axes, branches, loops of no or one
/// round, and elementwise operations on constants.
///
///     %n = size %x, axis=0 : fp32[8]
///     if condition=%n > 4 {
///       %a = full value=2.0             =>     %n = scalar value=8
///       %b = sqrt %a                           %a = full value=2.0
///     }                                        %b = full value=1.4142135381698608
///
/// A constant is computed by the interpreter, in its own type, so every bit stays.
ir::Graph fold_constants(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
