#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Says which calls of its body each call waits for: those whose boxes in GM may conflict with its own, but for the
/// ones that others imply.
///
///     call %x, %t, id=0  // writes %t[0:32]           call %x, %t, id=0, after=[]
///     call %x, %t, id=1  // writes %t[32:64]    =>    call %x, %t, id=1, after=[]
///     call %t, %y, id=2  // reads %t[32:64]           call %t, %y, id=2, after=[1]
ir::Graph infer_dependencies(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
