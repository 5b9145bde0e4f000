#pragma once

#include "ir/graph.h"

namespace tileprobe::passes {

/// PyPTO's AutoCast. An operation that has no form for its 16-bit type runs in fp32, and hands its fp32 result to
/// others of its kind, so that the rounding between them disappears.
///
///     %s = add %x, %x : fp16            %w = cast %x, implied=1 : fp32
///     %p = mul %s, %x : fp16     =>     %t = add %w, %w : fp32
///     %e = exp %p : fp16                %u = mul %t, %w : fp32
///                                       %p = cast %u, implied=1 : fp16
///                                       %e = exp %p : fp16
///
/// The fp32 value passes through `bind` and `move`, and into the arms of an `if`. It does not pass the start or the end
/// of a loop, the end of an arm, or any other write. A scalar operand is made anew in fp32, from its unrounded number.
///
/// Values that are still read keep their numbers and types. New nodes have the site of the operation that needs them.
ir::Graph auto_cast(ir::Graph graph, bool is_950);

}  // namespace tileprobe::passes
