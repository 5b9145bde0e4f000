#pragma once

// A part of a saved launch: its first cores, or the first iterations of its loops. Each function runs the launch.

#include "bundle/reduce/search.h"
#include "bundle/replay.h"

namespace tileprobe::bundle {

/// The blocks of Ascend C, or how often each loop of a graph goes round at most, with their names.
std::vector<std::pair<std::string, std::int64_t>> counts_of(const Bundle& bundle, const Workshop& workshop);

/// The launch with these counts. A golden is narrowed to what is still written, and is dropped unless that comes out
/// as in the whole launch: a shortened sum is no part of the result.
Bundle part_of(const Bundle& whole, const Values& counts, const Workshop& workshop);

}  // namespace tileprobe::bundle
