// What a program asks of whoever runs it.
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "ascendc/host/fiber.h"
#include "ascendc/host/host.h"
#include "tileprobe/launch.h"
#include "tileprobe/operator/service.h"

namespace tileprobe {

TILEPROBE_API int64_t tileprobe_request(const char* const* words, size_t count) {
  if (!host().server || !program_is_running() || !tileprobe_on_host()) return -1;
  std::cout.flush();
  std::fflush(nullptr);
  std::int64_t answer = 0;
  off_fiber([&] { answer = host().server({words, words + count}); });
  return answer;
}

TILEPROBE_API int tileprobe_system(const char* command) {
  const std::int64_t status = command != nullptr ? op::request("system", command) : -1;
  return status >= 0 ? static_cast<int>(status) : std::system(command);
}

TILEPROBE_API void tileprobe_begin_case() { host().device_failed = false; }
TILEPROBE_API uint64_t tileprobe_chosen_tiling_key() { return host().tiling_key; }

}  // namespace tileprobe
