#pragma once

// Independent iterations on several threads. Each thread has a state of its own, and its writes to what lies outside
// the loop are made in the order of the iterations, so neither results nor faults depend on the threads.

#include "ir/run/walker.h"

namespace tileprobe::ir {

/// A few iterations that do not divide among the threads are better left to the loops and operations inside them.
bool are_worth_sharing(const Trips& trips);

/// Whether nothing that the loop reads lies in memory that it writes.
bool is_apart(const LoopBorder& border, State& state);

/// False once time has run out.
bool run_shared(const Node& loop, const Trips& trips, const LoopBorder& border, State& state);

}  // namespace tileprobe::ir
