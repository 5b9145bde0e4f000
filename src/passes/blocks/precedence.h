#pragma once

#include <bitset>
#include <vector>

namespace tileprobe::passes::blocks {

/// Which calls of a body are bound to end before which others. It looks back a fixed distance, so its cost is linear,
/// and it knows nothing of calls that are further apart.
class Precedence {
 public:
  /// Adds the next call, given the sorted places of those that it waits for. Gives back the ones that no other implies.
  std::vector<std::size_t> add(const std::vector<std::size_t>& waits_for) {
    const std::size_t place = ancestors_.size();
    std::bitset<kHorizon>& own = ancestors_.emplace_back();
    std::vector<std::size_t> needed;
    for (auto earlier = waits_for.rbegin(); earlier != waits_for.rend(); ++earlier) {
      if (precedes(*earlier, place)) continue;
      needed.push_back(*earlier);
      if (place - *earlier < kHorizon) own |= (ancestors_[*earlier] | std::bitset<kHorizon>(1)) << (place - *earlier);
    }
    return {needed.rbegin(), needed.rend()};
  }

  [[nodiscard]] bool precedes(std::size_t earlier, std::size_t later) const {
    return earlier < later && later - earlier < kHorizon && ancestors_[later][later - earlier];
  }

 private:
  static constexpr std::size_t kHorizon = 2048;

  std::vector<std::bitset<kHorizon>> ancestors_;  ///< By distance.
};

}  // namespace tileprobe::passes::blocks
