#pragma once

#include "driver/compilation.h"

namespace tileprobe::driver {

/// Leaves the swimlane of a launch on these inputs in a folder, and the inputs as they are. If the kernel cannot be
/// compiled or run, the swimlane is empty and says why.
void write_estimate(const ir::Graph& captured, const Chip& chip, std::span<const Tensor> inputs, std::uint64_t seed,
                    const std::string& folder);

}  // namespace tileprobe::driver
