#pragma once

#include "diagnose/result.h"
#include "diagnose/session.h"

namespace tileprobe {

/// Keeps one finding for each faulty line, the most harmful first, and drops the notes that repeat a finding.
void consolidate(Report& report);

/// Sets the verdict and the summary. `failed` is the first comparison that counts as failed, if any.
void judge(Report& report, const TestOutcome& outcome, const ComparisonResult* failed);

}  // namespace tileprobe
