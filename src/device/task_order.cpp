#include "device/task_order.h"

#include <algorithm>
#include <array>

namespace tileprobe {

const Dispatch::Iteration* parallel_iteration(const Dispatch& earlier, const Dispatch& later) {
  for (std::size_t i = 0; i < std::min(earlier.iterations.size(), later.iterations.size()); ++i) {
    if (earlier.iterations[i].run != later.iterations[i].run) break;
    if (earlier.iterations[i].index != later.iterations[i].index) return &later.iterations[i];
  }
  return nullptr;
}

bool is_ordered(const std::vector<Dispatch>& dispatches, std::int64_t earlier, std::int64_t later) {
  if (std::ranges::count(dispatches[later].after, earlier) > 0) return true;
  // Of the dispatches that follow `earlier`: the first and the last that read a buffer, and that write it.
  std::map<std::pair<std::int64_t, bool>, std::array<const Dispatch*, 2>> users;
  std::vector<bool> follows(later - earlier + 1);
  for (std::int64_t place = earlier; place <= later; ++place) {
    const Dispatch& dispatch = dispatches[place];
    const auto waits_for = [&](std::int64_t buffer, bool writers) {
      const auto found = users.find({buffer, writers});
      return found != users.end() && std::ranges::any_of(found->second, [&](const Dispatch* user) {
               return parallel_iteration(*user, dispatch) == nullptr;
             });
    };
    const auto is_named = [&](std::int64_t other) {
      return other >= earlier && other < place && follows[other - earlier];
    };
    const auto is_shared = [&](const auto& use) {
      return waits_for(use.first, true) || (use.second && waits_for(use.first, false));
    };
    if (place > earlier && std::ranges::none_of(dispatch.after, is_named) &&
        std::ranges::none_of(dispatch.buffers, is_shared))
      continue;
    follows[place - earlier] = true;
    for (const auto& use : dispatch.buffers)
      users.try_emplace(use, std::array{&dispatch, &dispatch}).first->second[1] = &dispatch;
  }
  return follows.back();
}

}  // namespace tileprobe
