#pragma once

#include <optional>
#include <vector>

#include "diagnose/evidence.h"

namespace tileprobe {

/// Edits the graph behind a failed comparison in each way that a known mistake suggests, and runs it again. Gives the
/// first edit that makes every element match, at the fewest lines that need it.
std::optional<Finding> find_repair(const Compared& compared);

struct Rerun;
bool changes_an_output(const LaunchRecord& record, const Rerun& result);

/// For a failure that is not explained: notes on the known mistakes whose repair changes what a launch gives.
std::vector<Finding> repairs_that_matter(const LaunchRecord& record);

}  // namespace tileprobe
