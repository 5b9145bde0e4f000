#pragma once

#include "diagnose/result.h"
#include "repair/candidate.h"

// What a repair that passed its trial means for the report.
namespace tileprobe::repair {

struct Repair {
  Location line;  ///< In the user's own text.
  Change change;
  Cause cause;  ///< Of the faults that such an edit mends.
};

/// Where there was no finding to start from.
Finding finding_from(const Repair& repair);

/// Adds the edited line. A guess becomes a finding at that line.
void confirm(Finding& finding, const Repair& repair);

/// In place of the same finding, if the report has it.
void add_finding(Report& report, Finding finding);

/// Gives the patch to the confirmed findings, and drops the guesses that it has made needless.
void attach(Report& report, const std::string& patch);

}  // namespace tileprobe::repair
