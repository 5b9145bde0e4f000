#pragma once

#include <vector>

#include "base/ranges.h"
#include "passes/footprint.h"

namespace tileprobe::passes::blocks {

/// A range for each axis.
using Extent = std::vector<Range>;

/// The accesses to one tensor that a later one may still have to wait for. It is a tree of bounding boxes over slots
/// that the caller sorts by position, so a search costs a logarithm for each access that it finds.
class BoxHistory {
 public:
  explicit BoxHistory(std::size_t slots);

  /// Adds the actors whose accesses conflict with this one, and forgets those that a write covers. If they are many,
  /// this actor stands for them all from now on, which keeps the number of edges linear.
  void meet(const Extent& box, Use use, std::size_t actor, std::vector<std::size_t>& earlier);
  /// The same, for a box that is only a bound on what is touched, and will not be recorded here.
  void meet_roughly(const Extent& box, Use use, std::size_t actor, std::vector<std::size_t>& earlier);
  void record(std::size_t slot, Extent box, Use use, std::size_t actor);

 private:
  struct Branch {
    Extent box;
    unsigned uses = 0;  ///< A bit for each `Use` below it.
    std::size_t actor = 0;
  };

  void search(std::size_t branch, const Extent& box, unsigned uses, std::vector<std::size_t>& found) const;
  std::vector<std::size_t> conflicting(const Extent& box, Use use, std::size_t actor,
                                       std::vector<std::size_t>& earlier);
  void set(std::size_t leaf, Branch branch);

  std::size_t first_leaf_;
  std::vector<Branch> tree_;
};

}  // namespace tileprobe::passes::blocks
