#pragma once

#include "bisect/referee.h"

namespace tileprobe::bisect {

/// Runs both stages again, watched, for the node at which the later one goes wrong.
std::optional<Culprit> find_culprit(Side before, Side after, std::span<const Difference> differences,
                                    const Placement& inputs, const ir::RunOptions& options);

}  // namespace tileprobe::bisect
