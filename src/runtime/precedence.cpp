#include "runtime/precedence.h"

#include <algorithm>

namespace tileprobe::runtime {
namespace {

// A search for more than this many does not ask what is proven of each call that it meets.
constexpr std::size_t kFewWanted = 8;

}  // namespace

void Precedence::add(Calls after) {
  std::ranges::sort(after);
  after.erase(std::ranges::unique(after).begin(), after.end());
  after_.push_back(std::move(after));
  visited_in_.push_back(0);
}

Precedence::Calls Precedence::unordered(Calls others, std::uint32_t call) {
  std::erase_if(others, [&](std::uint32_t other) {
    return std::ranges::binary_search(after_[call], other) || proven_.contains(pair(other, call));
  });
  if (!others.empty()) search(others, call);
  return others;
}

void Precedence::search(Calls& wanted, std::uint32_t call) {
  const std::uint64_t search = ++searches_;
  const auto is_found = [&](std::uint32_t other) { return visited_in_[other] == search; };
  std::size_t missing = wanted.size();
  Calls queue{call};
  const auto reach = [&](std::uint32_t other) {
    if (is_found(other)) return;
    visited_in_[other] = search;
    if (std::ranges::binary_search(wanted, other)) --missing;
    queue.push_back(other);
  };
  for (std::size_t next = 0; next < queue.size() && missing > 0; ++next) {
    const std::uint32_t later = queue[next];
    const Calls& direct = after_[later];
    for (std::size_t i = 0; wanted.size() <= kFewWanted && i < wanted.size(); ++i) {
      if (std::ranges::binary_search(direct, wanted[i]) || proven_.contains(pair(wanted[i], later))) reach(wanted[i]);
    }
    if (missing > 0) std::for_each(std::ranges::lower_bound(direct, wanted.front()), direct.end(), reach);
  }
  for (const std::uint32_t other : wanted) {
    if (is_found(other) && wanted.size() <= kFewWanted) proven_.insert(pair(other, call));
  }
  std::erase_if(wanted, is_found);
}

}  // namespace tileprobe::runtime
