#pragma once

#include <chrono>
#include <ctime>

#include "device/device.h"

namespace tileprobe {

/// The time that a search may take. It counts this thread's CPU time, so that other work on the machine does not change
/// a result. Only --timeout counts by the clock.
class Budget {
 public:
  Budget(double cpu_seconds, double share_of_timeout)
      : cpu_end_(cpu_now() + cpu_seconds), end_(now() + share_of_timeout * Device::instance().seconds_left()) {}

  [[nodiscard]] bool is_left() const {
    const double time = now();
    if (time >= next_look_) {
      // CPU time costs a system call, and never passes faster than the clock.
      const double left = cpu_end_ - cpu_now();
      if (left <= 0) return false;
      next_look_ = time + left;
    }
    return time < end_;
  }

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  static double cpu_now() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  double cpu_end_;
  double end_;
  mutable double next_look_ = 0;
};

}  // namespace tileprobe
