#pragma once

#include <cstdint>
#include <iterator>
#include <map>

#include "base/ranges.h"

namespace tileprobe {

/// A value for every point, stored as runs, so that the cost follows the number of accesses and not their size.
/// Points that were never assigned hold `T{}`.
template <typename T>
class IntervalMap {
 public:
  IntervalMap() { clear(); }

  void clear() { starts_ = {{INT64_MIN, T{}}, {INT64_MAX, T{}}}; }

  [[nodiscard]] const T& at(std::int64_t point) const { return std::prev(starts_.upper_bound(point))->second; }

  /// Calls `visitor(run, value)` for each run, cut to the range, in order.
  template <typename Visitor>
  void visit(Range range, Visitor&& visitor) const {
    if (range.empty()) return;
    for (auto run = std::prev(starts_.upper_bound(range.begin)); run->first < range.end;) {
      const auto next = std::next(run);
      visitor(Range{run->first, next->first} & range, run->second);
      run = next;
    }
  }

  /// As `visit`, but the values may be changed.
  template <typename Change>
  void update(Range range, Change&& change) {
    if (range.empty()) return;
    auto run = split(std::prev(starts_.upper_bound(range.begin)), range.begin);
    while (run->first < range.end) {
      auto next = std::next(run);
      if (next->first > range.end) next = split(run, range.end);
      change(Range{run->first, next->first}, run->second);
      join_to_previous(run);
      run = next;
    }
    join_to_previous(run);
  }

  void assign(Range range, const T& value) {
    if (range.empty()) return;
    const auto next = starts_.upper_bound(range.begin);
    if (next->first >= range.end && std::prev(next)->second == value) return;
    update(range, [&](Range, T& old) { old = value; });
  }

 private:
  using Runs = std::map<std::int64_t, T>;
  using Run = typename Runs::iterator;

  Run split(Run run, std::int64_t point) {
    return run->first == point ? run : starts_.emplace_hint(std::next(run), point, run->second);
  }

  void join_to_previous(Run run) {
    if (run->first != INT64_MAX && std::prev(run)->second == run->second) starts_.erase(run);
  }

  Runs starts_;  // A run lasts until the next one starts.
};

}  // namespace tileprobe
