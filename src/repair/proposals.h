#pragma once

#include "diagnose/result.h"
#include "repair/candidate.h"

namespace tileprobe::repair {

/// The repairs that follow from one of a report's findings, in no order. Each keeps to the side that is at fault.
std::vector<Candidate> repairs_for(const Finding& finding, const Report& report, const Program& program);

/// For a failure that nothing explains: small edits of the kernel, the cheaper the nearer to what the report suspects.
std::vector<Candidate> blind_repairs(const Report& report, const Program& program);

}  // namespace tileprobe::repair
