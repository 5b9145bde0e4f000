#pragma once

#include "diagnose/alignment.h"
#include "report/page.h"

namespace tileprobe {

/// A few of the operators: enough to show how the error grows, and those around the first that is wrong.
void add_alignment(Page& page, const Aligned& network);

}  // namespace tileprobe
