#include "driver/pl_dumps/alongside.h"

#include <atomic>
#include <future>
#include <thread>
#include <utility>

#include "base/parallel.h"

namespace tileprobe::driver {

void alongside(const std::function<void(const MayGoOn&)>& work, const std::function<void()>& own, const MayGoOn& ask) {
  constexpr auto kAskInterval = std::chrono::milliseconds(50);
  std::atomic<bool> is_stopped = false, is_taken = false;
  std::packaged_task<void(const MayGoOn&)> task(work);
  std::future<void> done = task.get_future();
  bool has_begun = false;
  const auto take_part = [&, caller = std::this_thread::get_id()](std::int64_t /*seat*/) {
    if (std::this_thread::get_id() != caller) {
      if (!is_taken.exchange(true)) task([&] { return !is_stopped; });
      return;
    }
    if (std::exchange(has_begun, true)) return;
    try {
      own();
      if (!is_taken.exchange(true)) task(ask);
      while (done.wait_for(kAskInterval) != std::future_status::ready) is_stopped = is_stopped || !ask();
    } catch (...) {
      is_stopped = true;
      throw;
    }
  };
  parallel_tasks(2, take_part);
  take_part(0);  // A quick helper may have had both seats.
  done.get();
}

}  // namespace tileprobe::driver
