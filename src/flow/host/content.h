#pragma once

#include <unordered_map>

#include "flow/tape.h"

namespace tileprobe::flow::host {

/// Knows an array again by its values, after a step that was not recorded, such as a trip through a file.
class Lookalikes {
 public:
  /// The ids of an earlier array of the test or result of a launch that equals this one, or of a new cast of one
  /// that rounds to it. Nothing for values that could agree by chance.
  std::optional<Ids> find(Tape& tape, const Tensor& array, Site site);

 private:
  std::unordered_map<std::int64_t, std::vector<std::size_t>> events_by_count_;
  std::size_t indexed_ = 0;
};

}  // namespace tileprobe::flow::host
