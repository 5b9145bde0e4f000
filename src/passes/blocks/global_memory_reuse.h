#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Lays out each body's workspace: every `declare` of static shape that only its own body uses gets an offset.
///
///     %a = declare ... : fp32[64, 64] at 0
///     %b = declare ... : fp32[64, 64] at 16384
///     %c = declare ... : fp32[64, 64] at 0       // Every call that uses it waits for every call that uses %a.
///
/// It adds no dependency, so sharing costs no parallelism.
ir::Graph global_memory_reuse(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
