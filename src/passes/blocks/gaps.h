#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/ranges.h"

namespace tileprobe::passes::blocks {

/// The free bytes of one memory.
class Gaps {
 public:
  explicit Gaps(std::int64_t capacity) { give({0, capacity}); }

  /// From the start of the smallest gap that is large enough.
  std::optional<std::int64_t> take(std::int64_t bytes);
  void give(Range bytes);

 private:
  void remove(Range gap);

  std::map<std::int64_t, std::int64_t> ends_;                ///< By beginning.
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;  ///< With the beginning.
};

}  // namespace tileprobe::passes::blocks
