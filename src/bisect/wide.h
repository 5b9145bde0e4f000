#pragma once

#include "bisect/run.h"

namespace tileprobe::bisect {

/// Interprets a graph with every float in fp64, the arguments too. A node that has no such form, as a `bitcast`, keeps
/// its types between casts. Each `sin` and `cos` is off by up to `sine_error`.
Run run_wide(const ir::Graph& graph, const Placement& inputs, const ir::RunOptions& options, double sine_error = 0);

}  // namespace tileprobe::bisect
