#pragma once

#include <vector>

#include "device/record.h"

namespace tileprobe {

/// Tensors that the test passes in another type or layout than the kernel uses. Confirmed where the kernel is seen to
/// take the tensor for longer or shorter than it is; otherwise only notes.
std::vector<Finding> argument_mismatches(const LaunchRecord& record);

}  // namespace tileprobe
