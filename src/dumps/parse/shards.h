#pragma once

#include <map>

#include "dumps/output.h"
#include "dumps/parse/parse.h"

namespace tileprobe::dumps {

/// The outputs that share a raw tensor with another, by tensor. The operands are in order of time.
std::vector<Merge> group_shards(const std::vector<TaskOperand>& operands);

/// When each tensor was read.
class Reads {
 public:
  explicit Reads(const std::vector<TaskOperand>& operands);

  /// Whether a task read the tensor of these two shards after the one was written, and before the other.
  [[nodiscard]] bool between(const TaskOperand& earlier, const TaskOperand& later) const;

 private:
  std::map<std::pair<std::size_t, std::uint64_t>, std::vector<const TaskOperand*>> by_address_;
};

/// A raw tensor, pasted together over zeros. Only the pages that shards reach take memory.
class MergedTensor {
 public:
  /// Notes the holes and the overlaps in `merge`. Refuses a raw shape that is past the limit.
  MergedTensor(Merge& merge, const Reads& reads);

  void write(NewFile& file) const;

  /// The tensor, with the elements of `filler` in its holes. That has its shape.
  Tensor with_holes_filled(const Tensor& filler) &&;

 private:
  void paste(Merge& merge, std::size_t shard, const Reads& reads);
  /// The first element from `first` on, up to `end`, that is covered or that is not.
  [[nodiscard]] std::int64_t next(bool covered, std::int64_t first, std::int64_t end) const;
  void cover(Range elements);

  Tensor whole_;    ///< An element of four bits takes a byte.
  Tensor covered_;  ///< A bit for each element.
  std::int64_t width_ = 1;
};

}  // namespace tileprobe::dumps
