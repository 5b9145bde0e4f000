#pragma once

#include "diagnose/result.h"
#include "report/page.h"

namespace tileprobe {

/// Each experiment that ran, with its conclusion. Why the others did not is said only where no cause was found.
void add_experiments(Page& page, const Report& report);

}  // namespace tileprobe
