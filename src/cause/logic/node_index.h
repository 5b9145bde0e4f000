#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "flow/ids.h"

namespace tileprobe::cause::logic {

using NodeIndex = std::int32_t;
inline constexpr NodeIndex kNoNode = -1;

/// The node of each id. A search adds and drops millions, the last first, so it allocates nothing for one.
class NodesById {
 public:
  [[nodiscard]] NodeIndex find(flow::Id id) const {
    for (std::int32_t at = heads_[bucket_of(id)]; at != kEnd; at = entries_[at].next) {
      if (entries_[at].id == id) return entries_[at].node;
    }
    return kNoNode;
  }

  /// The id must be new, and the node later than all before.
  void add(flow::Id id, NodeIndex node) {
    entries_.push_back({id, node});
    if (entries_.size() <= heads_.size()) return link(entries_.size() - 1);
    heads_.assign(4 * heads_.size(), kEnd);
    for (std::size_t at = 0; at < entries_.size(); ++at) link(at);
  }

  void drop_from(NodeIndex first) {
    for (; !entries_.empty() && entries_.back().node >= first; entries_.pop_back())
      heads_[bucket_of(entries_.back().id)] = entries_.back().next;
  }

 private:
  static constexpr std::int32_t kEnd = -1;

  struct Entry {
    flow::Id id;
    NodeIndex node;
    std::int32_t next = kEnd;
  };

  /// Neighbouring ids share a cache line, and a stride of any size is spread.
  [[nodiscard]] std::size_t bucket_of(flow::Id id) const {
    const auto number = static_cast<std::uint64_t>(id);
    return (((number / 16 * 0x9E3779B97F4A7C15) >> 32) + number) & (heads_.size() - 1);
  }

  void link(std::size_t at) {
    entries_[at].next = std::exchange(heads_[bucket_of(entries_[at].id)], static_cast<std::int32_t>(at));
  }

  std::vector<std::int32_t> heads_ = std::vector<std::int32_t>(64, kEnd);
  std::vector<Entry> entries_;
};

}  // namespace tileprobe::cause::logic
