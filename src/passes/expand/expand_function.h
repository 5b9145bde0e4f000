#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// A kernel that would have more tile ops than this is refused before any is made. A loop's body counts once.
inline constexpr std::int64_t kMaxTileOps = 250'000;

/// Cuts each operation into tiles, which it loads from GM and stores to GM.
///
///     %y = exp %x, vec_tile=[8] : fp32[12]      %y = declare shape=[12]
///                                               %a = view %x, shape=[8], offsets=[0]
///                                        =>     assemble %y, (exp %a), offsets=[0]
///                                               %b = view %x, shape=[4], offsets=[8]
///                                               assemble %y, (exp %b), offsets=[8]
///
/// Afterwards the parameters and the results of `declare` and `alias` are memory, and every other tensor is a tile: of
/// static shape, never written, and used in its own body alone. A tensor that needs memory keeps its number.
ir::Graph expand_function(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
