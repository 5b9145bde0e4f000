#pragma once

#include "report/page.h"

namespace tileprobe {

/// A line for each stage of a compilation that was verified.
void add_stages(Page& page, const std::vector<StageResult>& stages);

}  // namespace tileprobe
