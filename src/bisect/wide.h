#pragma once

#include "bisect/run.h"

namespace tileprobe::bisect {

/// Interprets a graph with every float in fp64, the arguments too. A node that has no such form, as a `bitcast`, keeps
/// its types between casts.
Run run_wide(const ir::Graph& graph, const Placement& inputs, const ir::RunOptions& options);

}  // namespace tileprobe::bisect
