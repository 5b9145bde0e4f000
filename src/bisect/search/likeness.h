#pragma once

// Whether what one run did is what another did.

#include <unordered_set>

#include "bisect/search/history.h"

namespace tileprobe::bisect {

/// Of two contents, apart from the garbage of the first.
struct Distance {
  Distance(const Content& before, const Content& after);

  /// The largest gap, over the largest magnitude. Infinite if they cannot be compared and are not the same.
  double relative = 0;
  std::optional<std::int64_t> worst;
};

/// Whether both are one node, before and after a pass: by their `magic`, or else by their lines; by their
/// operation where the graphs have different sources.
bool correspond(const ir::Graph& first, const ir::Node& a, const ir::Graph& second, const ir::Node& b);

bool same_iteration(const Moment& a, const Moment& b);

/// What a run computed and wrote, to be looked up by content.
class Stock {
 public:
  Stock(const History& history, const Placement& inputs);

  /// Whether the run had these values, as a tensor or as a box of one.
  [[nodiscard]] bool has(const Content& content) const;
  [[nodiscard]] bool has_whole(const Content& content) const { return digests_.contains(content.digest); }
  /// Whether it too wrote these values to this place.
  [[nodiscard]] bool has_write(const History& other, const Event& write) const;

 private:
  std::unordered_set<std::uint64_t> digests_;
  std::unordered_set<std::uint64_t> writes_;
  std::vector<Tensor> tensors_;
};

}  // namespace tileprobe::bisect
