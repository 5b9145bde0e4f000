#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/ranges.h"
#include "base/wire.h"

namespace tileprobe::flow {

/// One element that some event produced. They are numbered from 1, in the order of the events.
using Id = std::int64_t;
inline constexpr Id kUnknown = 0;

struct Run {
  Id first = kUnknown;
  std::int64_t step = 1;
  std::int64_t count = 0;

  [[nodiscard]] Id at(std::int64_t index) const { return first + index * step; }
};

/// A list of ids, held as evenly spaced runs. A run is either all unknown or all known.
class Ids {
 public:
  Ids() = default;
  explicit Ids(Run run) { append(run); }
  explicit Ids(std::span<const Id> ids);

  void append(Run run);
  void append(Id id) { append(Run{id, 0, 1}); }
  void append(const Ids& other, Range positions);
  void append(const Ids& other) { append(other, {0, other.size()}); }

  [[nodiscard]] std::int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  [[nodiscard]] Id at(std::int64_t position) const;
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  /// Writes all of them out.
  void expand(Id* out) const;

  /// Calls `visitor(run, position)` for each run, cut to the positions.
  template <typename Visitor>
  void visit(Range positions, Visitor&& visitor) const {
    for (std::size_t i = run_at(positions.begin); positions.begin < positions.end; ++i) {
      const Run& run = runs_[i];
      const std::int64_t count = std::min(ends_[i], positions.end) - positions.begin;
      visitor(Run{run.at(positions.begin - (ends_[i] - run.count)), run.step, count}, positions.begin);
      positions.begin += count;
    }
  }

  void carry(Wire& wire) { wire(runs_, ends_); }

 private:
  [[nodiscard]] std::size_t run_at(std::int64_t position) const {
    return std::ranges::upper_bound(ends_, position) - ends_.begin();
  }

  std::vector<Run> runs_;
  std::vector<std::int64_t> ends_;
};

}  // namespace tileprobe::flow
