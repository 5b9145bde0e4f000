#include "verify/clock.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <mutex>

#include <fmt/core.h>

namespace tileprobe::verify {
namespace {

constexpr std::int64_t kMicrosPerSecond = 1'000'000;

}  // namespace

std::int64_t next_timestamp() {
  static std::mutex mutex;
  static std::int64_t last = 0;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::lock_guard lock(mutex);
  last = std::max<std::int64_t>(last + 1, std::chrono::duration_cast<std::chrono::microseconds>(now).count());
  return last;
}

std::string format_time(std::int64_t timestamp, const char* pattern) {
  const std::time_t seconds = timestamp / kMicrosPerSecond;
  std::tm local{};
  ::localtime_r(&seconds, &local);
  char text[64];
  return {text, std::strftime(text, sizeof text, pattern, &local)};
}

std::string folder_stamp() {
  const std::int64_t now = next_timestamp();
  return fmt::format("{}_{:06}", format_time(now, "%Y%m%d_%H%M%S"), now % kMicrosPerSecond);
}

}  // namespace tileprobe::verify
