#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Makes one reshape of a chain of them, and removes those that change nothing.
///
///     %a = reshape %x, shape=[32] : fp32[32]
///     %b = reshape %a, shape=[4, 8]             =>     %e = exp %x
///     %e = exp %b
///
/// A reshape changes the valid shape too, so only tensors that are all valid are touched.
ir::Graph remove_redundant_reshape(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
