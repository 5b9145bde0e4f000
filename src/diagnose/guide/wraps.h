#pragma once

#include "diagnose/result.h"

// A narrow integer that wraps is only a note, since it may be meant. It is a fault if a run with a wider type shows so.
namespace tileprobe::guide {

bool is_wrap(const Finding& note);

/// The lines at which one wrapped, other than those that have a finding for it.
std::vector<Location> wrapped_lines(const Report& report);

/// The report with a finding at the first of some lines, if a run in which they are wide passes, or loses a fault that
/// may follow from them. Either both runs were recorded, or neither needs it.
std::optional<Report> with_wide_run(Report report, const Report& wide, const std::vector<Location>& lines);

}  // namespace tileprobe::guide
