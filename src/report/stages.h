#pragma once

#include "report/page.h"

namespace tileprobe {

/// A line for each stage of a compilation that was verified.
void add_stages(Page& page, const std::vector<StageResult>& stages);

/// Of the dumps before and after a wrong pass. Empty for any other finding.
std::string_view diff_of(const Finding& finding);

}  // namespace tileprobe
