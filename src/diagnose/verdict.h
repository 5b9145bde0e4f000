#pragma once

#include "diagnose/result.h"
#include "diagnose/session.h"

namespace tileprobe {

/// Keeps one finding for each faulty line, the most harmful first, and drops the notes that repeat a finding.
void consolidate(Report& report);

/// Folds a finding into the one that it follows from.
void add_consequence(Finding& cause, const Finding& consequence);

/// Sets the verdict and the summary. `failed` is the first comparison that counts as failed and was not found to
/// be acceptable, if any. Harmless findings become notes, unless they are all that there is to say.
void judge(Report& report, const TestOutcome& outcome, const ComparisonResult* failed);

}  // namespace tileprobe
