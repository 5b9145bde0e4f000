#pragma once

#include "report/page.h"

namespace tileprobe {

/// The section of `replay`, `reduce` or `sweep`, if the report has one.
void add_reproduction(Page& page, const Report& report);

}  // namespace tileprobe
