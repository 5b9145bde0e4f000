#pragma once

#include "compare/patterns/survey.h"

namespace tileprobe {

/// Looks in the golden for short stretches of the wrong values, and returns the distances at which they fit best.
/// The near search costs the same for any tensor. The far one reads the whole golden, and is empty if the near one did.
std::vector<std::int64_t> locate_near(const Survey& survey);
std::vector<std::int64_t> locate_far(const Survey& survey);

}  // namespace tileprobe
