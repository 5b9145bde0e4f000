#pragma once

// One pool of threads for the process; a forked child starts a pool of its own. The caller always works too. A call
// that finds the pool busy, as one from inside a `body` does, runs on its own thread alone. The first exception that a
// `body` throws ends the call, and reaches the caller.

#include <cstdint>
#include <functional>

namespace tileprobe {

/// TILEPROBE_THREADS, or else one for each CPU that the process may use, up to 16.
int thread_count();

/// Calls `body` with each index below `count`, in any order. Threads take several neighbours at a time, so a few
/// indices stay on the caller's thread.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& body);

/// The same, but threads take one index at a time: each should be worth some microseconds.
void parallel_tasks(std::int64_t count, const std::function<void(std::int64_t)>& body);

}  // namespace tileprobe
