#pragma once

#include "bundle/bundle.h"
#include "device/record.h"

namespace tileprobe::bundle {

/// A launch that has kept its inputs, and the goldens of its memories, which are numbered as its tensors are. Refuses
/// a launch that could not run elsewhere.
Bundle capture(const LaunchRecord& record, std::vector<Golden> goldens);

/// The user's files behind a launch of Ascend C; none for a graph.
std::vector<std::string> files_behind(const LaunchRecord& record);

}  // namespace tileprobe::bundle
