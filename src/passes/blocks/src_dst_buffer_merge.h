#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Lets a result take the place of an operand that dies at its node, wherever the instruction can work in place.
///
///     %s = add %a, %b             %s = add %a, %b, in_place=1
///     %p = mul %s, %a      =>     %p = mul %s, %a, in_place=0
///
/// The schedule then keeps the operand's other readers before the node, and allocation gives both one address.
ir::Graph src_dst_buffer_merge(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
