#pragma once

#include "ir/run/walker.h"

namespace tileprobe::ir {

/// Runs each node in the block of a `together` until it has to wait, in turn, until all have ended. When all that are
/// left wait, the first goes on regardless, which its operation reports as a deadlock. False once time has run out.
bool run_together(const Node& together, Walker& walker, State& state);

}  // namespace tileprobe::ir
