#pragma once

#include "flow/tape.h"
#include "trace/finding.h"

namespace tileprobe {

/// What is risky in the events of one launch, from `first_event` on, by the values that reached its results. Each note
/// has the evidence "risk", from 0 to 1, by which it can be ranked.
std::vector<Finding> review(const flow::Tape& tape, std::size_t first_event);

/// 1 for a note that is not from a review.
double risk_of(const Finding& note);

}  // namespace tileprobe
