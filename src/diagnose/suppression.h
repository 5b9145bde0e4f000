#pragma once

#include "diagnose/result.h"

namespace tileprobe {

/// Moves to `suppressed` the findings and notes whose line has the comment `tileprobe: ignore`, or
/// `tileprobe: ignore[CAUSE, ...]` with their cause.
void suppress(Report& report);

}  // namespace tileprobe
