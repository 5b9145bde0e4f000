#pragma once

#include "onboard/check/dumped.h"
#include "onboard/check/rerun.h"

namespace tileprobe::onboard {

/// How often each core has called DumpTensor with each `desc`. A log counts on from launch to launch.
using Occurrences = std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t>;

/// Gives each reading the elements that the same call shows here. Gives the counts after this launch.
Occurrences place_probes(const Rerun& rerun, Occurrences before, Readings& readings);

/// The elements of placed readings that are mere copies of the kernel's inputs.
Feed inputs_in_probes(const Rerun& rerun, const Readings& readings);

}  // namespace tileprobe::onboard
