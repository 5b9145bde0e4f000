#pragma once

#include "diagnose/result.h"
#include "repair/candidate.h"

// An edit of the wrong side could make any test pass.
namespace tileprobe::repair {

/// Whether it leaves the inputs, the reference and the comparisons as they are.
bool is_on_kernels_side(const Program& program, const Candidate& candidate);

/// Whether it leaves the kernel and the comparisons as they are, and keeps the kernel's results out of the reference.
bool is_on_references_side(const Program& program, const Report& report, const Candidate& candidate);

}  // namespace tileprobe::repair
