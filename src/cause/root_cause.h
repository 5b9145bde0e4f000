#pragma once

#include "cause/failure.h"

namespace tileprobe::cause {

/// Why a comparison fails: one finding for each independent fault, or one harmless finding that accounts for every
/// wrong element. Guesses come last, the likeliest first.
std::vector<Finding> root_causes(const Failure& failure);

/// Whether the wrong elements match once the kernel computes in fp32 wherever it is narrower, with its arguments and
/// outputs as they are. Absent if it is nowhere narrower.
std::optional<bool> passes_in_fp32(const Failure& failure);

/// What a changed kernel must meet. If the test's own tolerance is not known, this leaves room for rounding.
Tolerance tolerance_for_mends(const Failure& failure);

/// False under TILEPROBE_NO_TRIAL_EDITS, which measures what the other evidence finds.
bool tries_edits();

/// Whether a cause says that the kernel is right.
bool is_harmless(Cause cause);

bool has_evidence(const Finding& finding, std::string_view key, const std::string& value);

/// Whether a finding is only a suspect: its evidence holds "guess".
bool is_guess(const Finding& finding);

}  // namespace tileprobe::cause
