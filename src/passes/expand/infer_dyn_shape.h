#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Makes each load say how much of it is valid, so that a core need not know the valid shape of the tensor.
///
///     %t = view %x, shape=[8], offsets=[%i]      %n = valid_size %x, axis=0
///                                           =>   %t = view %x, shape=[8], offsets=[%i], valid=[%n - %i]
///
/// Where that is known before the kernel runs, it is a constant.
ir::Graph infer_dyn_shape(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
