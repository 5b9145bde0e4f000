#include "passes/blocks/gaps.h"

namespace tileprobe::passes::blocks {

std::optional<std::int64_t> Gaps::take(std::int64_t bytes) {
  if (bytes == 0) return 0;
  const auto best = by_size_.lower_bound({bytes, 0});
  if (best == by_size_.end()) return std::nullopt;
  const Range gap{best->second, best->second + best->first};
  remove(gap);
  give({gap.begin + bytes, gap.end});
  return gap.begin;
}

void Gaps::give(Range bytes) {
  if (bytes.empty()) return;
  if (const auto above = ends_.find(bytes.end); above != ends_.end()) {
    bytes.end = above->second;
    remove({above->first, above->second});
  }
  if (auto below = ends_.lower_bound(bytes.begin); below != ends_.begin() && (--below)->second == bytes.begin) {
    bytes.begin = below->first;
    remove({below->first, below->second});
  }
  ends_[bytes.begin] = bytes.end;
  by_size_.emplace(bytes.size(), bytes.begin);
}

void Gaps::remove(Range gap) {
  ends_.erase(gap.begin);
  by_size_.erase({gap.size(), gap.begin});
}

}  // namespace tileprobe::passes::blocks
