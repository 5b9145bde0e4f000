#pragma once

// A cross-core flag covers the work of one pipe. One that directly follows a store on another pipe may be seen before
// the data is, and is then the line to mend.

#include "ascendc/calls/call.h"

namespace tileprobe {

/// Before the flag is set.
void note_cross_core_flag(const Call& call, Pipe pipe);

/// When the launch has ended: moves each race of such a store to its flag.
void blame_early_flags(Machine& machine);

}  // namespace tileprobe
