#pragma once

#include <cstdlib>
#include <string>

namespace tileprobe {

/// Sets the number of threads until the end of its scope.
struct WithThreads {
  explicit WithThreads(int count) { setenv("TILEPROBE_THREADS", std::to_string(count).c_str(), 1); }
  ~WithThreads() { unsetenv("TILEPROBE_THREADS"); }
};

}  // namespace tileprobe
