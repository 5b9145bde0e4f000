#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "base/error.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kIndicesPerTurn = 8;  // Neighbours stay on one thread, which keeps its prefetcher busy.
constexpr int kMostDefaultThreads = 16;      // Memory is saturated by then.

int thread_limit() {
  const char* variable = std::getenv("TILEPROBE_THREADS");
  if (variable == nullptr || *variable == '\0') {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::min(CPU_COUNT(&allowed), kMostDefaultThreads) : 1;
  }
  const std::string_view text = variable;
  int limit = 0;
  if (std::from_chars(text.begin(), text.end(), limit).ptr != text.end() || limit < 1) {
    refuse("TILEPROBE_THREADS must be a whole number of 1 or more");
  }
  return limit;
}

}  // namespace

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  std::atomic<std::int64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (std::int64_t first = 0; (first = next.fetch_add(kIndicesPerTurn)) < count;) {
        for (std::int64_t index = first; index < std::min(first + kIndicesPerTurn, count); ++index) body(index);
      }
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };

  const std::int64_t threads = std::min<std::int64_t>(thread_limit(), count / kIndicesPerTurn);
  std::vector<std::jthread> helpers;
  try {
    while (std::ssize(helpers) + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error&) {
    // The system allows no more threads, so fewer do the work.
  }
  work();
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tileprobe
