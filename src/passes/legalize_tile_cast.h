#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// The `pl` dialect's LegalizeTileCast. A cast that the platform has no instruction for becomes the shortest chain of
/// those that it has.
///
///     %h = cast %i, dtype=fp16, round=down      =>      %f = cast %i, dtype=fp32, round=down, hop=1, hops=2
///                                                       %h = cast %f, dtype=fp16, round=down, hop=2, hops=2
///
/// Each hop has the cast's round mode and site. It overflows as its instruction does, unless the cast asked to wrap or
/// to saturate. A chain may round twice, so the pass can change bits. It looks only at casts that name a round mode, as
/// those that users write do, and refuses one for which there is no chain.
ir::Graph legalize_tile_cast(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
