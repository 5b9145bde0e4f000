#pragma once

#include <vector>

#include "diagnose/evidence.h"

namespace tileprobe {

/// The ops where the NaNs and infinities among the wrong elements were born.
std::vector<Finding> nonfinite_in(const Compared& compared);

/// The same for an output that no comparison was seen to cover. Unless they explain a failure, they are only notes.
std::vector<Finding> nonfinite_in(const Output& output, bool test_failed, const Comparison* failed);

/// Every overflow of a launch, as notes for a failure that is not explained.
std::vector<Finding> overflows_in(const LaunchRecord& record);

}  // namespace tileprobe
