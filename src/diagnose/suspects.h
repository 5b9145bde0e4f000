#pragma once

#include <span>
#include <vector>

#include "diagnose/result.h"

namespace tileprobe {

enum class Dialect : std::uint8_t { ascendc, pypto };

/// The causes that usually lie behind errors that look like these, the likeliest first: at most four, each once.
/// Empty if nothing is wrong.
std::vector<Suspect> suspects_of(const Comparison& comparison, std::span<const Cause> ruled_out = {},
                                 Dialect dialect = Dialect::ascendc);

}  // namespace tileprobe
