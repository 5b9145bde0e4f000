#pragma once

#include "cause/logic/grafts.h"

namespace tileprobe::cause::logic {

/// Where a sum or the like takes in fewer or more elements of a tensor than the reference's does.
std::optional<Explanation> coverage_fault(Study& study, const Graft& graft);

}  // namespace tileprobe::cause::logic
