#pragma once

#include "passes/pipeline.h"

namespace tileprobe::passes {

/// The passes of the `pl` dialect, after its translator has inlined calls, unrolled loops and made tasks. Each leaves a
/// graph that the interpreter runs.
std::vector<Pass> pl_pipeline();

}  // namespace tileprobe::passes
