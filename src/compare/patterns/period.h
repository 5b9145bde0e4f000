#pragma once

#include "compare/patterns/survey.h"

namespace tileprobe {

/// The places of the wrong elements repeat. The period is the shortest that does the pattern justice.
std::optional<Pattern> find_period(const Survey& survey);

}  // namespace tileprobe
