#pragma once

#include <cstdint>
#include <optional>

#include "diagnose/result.h"

namespace tileprobe {

/// The report of a test whose process died or was killed. Faults found until then stand; nothing else is concluded.
Report cut_short(std::optional<Report> so_far, std::int64_t launches, Obstacle reason);

}  // namespace tileprobe
