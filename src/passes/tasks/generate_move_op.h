#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Turns each view of a GM tensor into `copy_in`, and each `assemble` into `copy_out`, which also does a cast in L0C.
///
///     %h = cast %c : fp16[16, 16] in l0c
///     assemble %out, %h                     =>    copy_out %out, %c
ir::Graph generate_move_op(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
