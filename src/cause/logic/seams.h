#pragma once

// A seam is where an operand changes from the results of one event to those of another. It may be meant, as in a
// concatenation. It is a fault if the wrong elements come right once one side is continued across it: either that side
// stopped short and left old data showing, or the other was written over it.

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// One for each step that may have stopped short or overwritten another, whether or not it mends the samples.
std::vector<Explanation> seam_faults(Study& study);

}  // namespace tileprobe::cause::logic
