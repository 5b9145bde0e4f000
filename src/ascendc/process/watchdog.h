#pragma once

#include "machine/machine.h"

namespace tileprobe {

/// A handler runs on a stack of its own, since the signal may come from a stack that has overflowed.
inline constexpr std::size_t kSignalStackBytes = std::size_t{256} << 10;

/// Turns a crash of the running kernel into a fault of that core, and stops a kernel that has stalled or has used up
/// `seconds_left`. `timeout` is the whole run's, or 0.
void start_watchdog(double seconds_left, double timeout);

/// Enters in the trace why the kernel was stopped, if it was.
void stop_watchdog(Machine& machine);

}  // namespace tileprobe
