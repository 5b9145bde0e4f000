#pragma once

// A recorded launch runs in a child that has the tape as the fork left it, so its ids are those that the events will
// have in the parent.

#include "base/wire.h"
#include "device/record.h"

namespace tileprobe {

/// In the child, before the run: has the machine record, starting from the launch's `argument` events.
void start_taping(Machine& machine, const LaunchRecord& record, std::vector<double> exact_arguments);

/// Sends the events from this index on, and the final ids of each tensor that was written.
void send_events(Wire& wire, const Machine& machine, const LaunchRecord& record, std::size_t first);

/// In the parent: appends them to the tape, with their sites as lines, and sets the tensors' final ids.
void receive_events(Wire& wire, const Sites& sites, LaunchRecord& record);

}  // namespace tileprobe
