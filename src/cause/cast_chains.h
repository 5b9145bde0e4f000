#pragma once

#include "casts/decision.h"
#include "cause/failure.h"

namespace tileprobe::cause {

/// Decides each chain of consecutive casts that lies on the way to wrong elements. One that equals the direct cast gets
/// a note that clears it. One that does not is accused only by an experiment: if a finding blames a line of it for its
/// rounding or its range, that finding gets the counterexample.
std::vector<Finding> judge_cast_chains(const Failure& failure, std::vector<Finding>& findings);

/// The chain, the counterexample, and what each side makes of it.
Evidence evidence_of(const casts::Chain& chain, const casts::Counterexample& example);

}  // namespace tileprobe::cause
