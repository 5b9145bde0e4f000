#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Cuts K of a product whose operands do not fit L0A and L0B into the longest pieces that do.
///
///                                                %sum = matmul of the first piece
///                                                %k = loop start=256, stop=1024, step=256 {
///                                                  %left = view %a, shape=[64, 256], offsets=[0, %k]
///     %c = matmul %a, %b, dtype=fp32      =>       %right = view %b, shape=[256, 64], offsets=[%k, 0]
///                                                  %more = matmul %left, %right, %sum, dtype=fp32
///                                                  move %sum, %more
///                                                }
///                                                %c = bind %sum
///
/// A piece is whole groups of 16 and the sum stays in the accumulator's type, so every bit stays.
ir::Graph auto_tile_matmul_l0(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
