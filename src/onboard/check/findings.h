#pragma once

#include "diagnose/result.h"
#include "onboard/check/rerun.h"
#include "onboard/check/walk.h"

namespace tileprobe::onboard {

/// One launch, after the walk.
struct Judged {
  const Rerun& rerun;
  const Readings& readings;
  const std::vector<Outcome>& outcomes;
  Scope scope;
};

/// The first reading that disagrees for certain.
std::optional<std::size_t> first_wrong(const Readings& readings, const std::vector<Outcome>& outcomes);

Finding device_finding(const Judged& judged, std::size_t wrong);
ComparisonResult device_comparison(const Judged& judged, std::size_t wrong);

/// "`out`[3, 17] of task 7 is 1.5 on the device, 1.25 in the simulator and 1.2501 in fp64"
std::string side_by_side(const Judged& judged, std::size_t reading);

/// If the device's results, though right, are too far from the simulator's for the test's tolerance.
std::optional<Finding> rounding_finding(const Judged& judged, const std::optional<Tolerance>& tolerance);

/// What goes wrong in the kernel on these inputs: by the checks, and against itself in fp64.
std::vector<Finding> kernel_findings(const Rerun& rerun, const std::optional<Tolerance>& tolerance);

}  // namespace tileprobe::onboard
