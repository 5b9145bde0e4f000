#pragma once

#include "report/page.h"

namespace tileprobe {

/// The values at the watched lines.
void add_sightings(Page& page, const std::vector<Sighting>& sightings);

}  // namespace tileprobe
