#include "base/ranges.h"

namespace tileprobe {

std::int64_t total_size(const Ranges& ranges) {
  std::int64_t total = 0;
  for (const Range range : ranges) total += range.size();
  return total;
}

Range extent(const Ranges& ranges) {
  if (ranges.empty()) return {};
  Range all = ranges.front();
  for (const Range range : ranges) all = {std::min(all.begin, range.begin), std::max(all.end, range.end)};
  return all;
}

Ranges as_set(Ranges ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  Ranges set;
  for (const Range range : ranges) {
    if (!set.empty() && range.begin <= set.back().end) {
      set.back().end = std::max(set.back().end, range.end);
    } else if (!range.empty()) {
      set.push_back(range);
    }
  }
  return set;
}

Ranges intersect(const Ranges& left, const Ranges& right) {
  Ranges common;
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();) {
    append(common, *a & *b);
    ++(a->end < b->end ? a : b);
  }
  return common;
}

Ranges subtract(const Ranges& left, const Ranges& right) {
  Ranges outside;
  std::int64_t from = INT64_MIN;
  for (const Range range : right) {
    outside.push_back({from, range.begin});
    from = range.end;
  }
  outside.push_back({from, INT64_MAX});
  return intersect(left, outside);
}

Ranges unite(const Ranges& left, const Ranges& right) {
  Ranges both = left;
  both.insert(both.end(), right.begin(), right.end());
  return as_set(std::move(both));
}

bool contains(const Ranges& set, std::int64_t point) {
  const auto found = std::ranges::upper_bound(set, point, {}, &Range::end);
  return found != set.end() && found->contains(point);
}

}  // namespace tileprobe
