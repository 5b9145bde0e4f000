#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tileprobe {

/// [begin, end)
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] bool contains(std::int64_t point) const { return begin <= point && point < end; }
  [[nodiscard]] bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  [[nodiscard]] bool overlaps(Range other) const { return !(*this & other).empty(); }
  Range operator&(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool operator==(const Range&) const = default;
};

using Ranges = std::vector<Range>;

/// Adds a range at the back, joined to the last if it continues it.
inline void append(Ranges& ranges, Range range) {
  if (range.empty()) return;
  if (!ranges.empty() && ranges.back().end == range.begin) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

std::int64_t total_size(const Ranges& ranges);

/// The smallest range that holds them all.
Range extent(const Ranges& ranges);

/// The same points as a set: sorted, and neither overlapping nor touching. The functions below take and give sets.
Ranges as_set(Ranges ranges);

Ranges intersect(const Ranges& left, const Ranges& right);
Ranges subtract(const Ranges& left, const Ranges& right);
Ranges unite(const Ranges& left, const Ranges& right);
bool contains(const Ranges& set, std::int64_t point);

}  // namespace tileprobe
