#pragma once

#include <vector>

#include "device/record.h"

namespace tileprobe {

/// What follows from the graph alone: notes on what the vendor makes no promise for, and a confirmed finding if the
/// kernel assigns to a parameter's name and writes no argument at all.
std::vector<Finding> caveats_of(const LaunchRecord& record);

}  // namespace tileprobe
