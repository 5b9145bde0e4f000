#pragma once

#include "bisect/bisect.h"
#include "trace/finding.h"

namespace tileprobe::bisect {

/// The `compiler-pass` finding of a wrong stage. Its evidence names the `pass` and the node. The caller adds the fix.
Finding finding_of(std::span<const Stage> stages, std::span<const Outcome> outcomes, std::size_t stage);

}  // namespace tileprobe::bisect
