#pragma once

#include <cstdint>
#include <functional>

namespace tileprobe {

/// Calls `body` with each index below `count`, in any order, on up to TILEPROBE_THREADS threads (by default one for
/// each CPU that the process may use). No thread outlives the call, so the process may fork afterwards.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& body);

}  // namespace tileprobe
