#pragma once

#include "diagnose/result.h"
#include "driver/graph_folder/trials.h"

namespace tileprobe::driver {

/// Runs every stage in every trial. Adds the stages, a finding for the first that is wrong, and an obstacle for the
/// first that could not be judged.
void check_body(const Body& body, const TrialPlan& plan, Report& report);

}  // namespace tileprobe::driver
