#pragma once

// The interpreter copies each tile that it loads from a temporary, in case that is written later. Most temporaries are
// finished before they are read, and each tile of them enters many products. So such a tile is left where it lies, and
// is hashed once.

#include <array>
#include <map>
#include <set>

#include "ir/run/state.h"

namespace tileprobe::bisect {

/// Of every byte of every operand.
using Fingerprint = std::array<std::uint64_t, 2>;

/// Of one run that tracks no taint.
class LentMemory {
 public:
  explicit LentMemory(ir::State& state) : state_(state) {}

  /// For the `Walker`. It must see each node that may write.
  bool takes_over(const ir::Node& node);

  /// Where the fingerprint of a tensor is kept. Null unless that lies in lent memory.
  std::optional<Fingerprint>* note_on(const Tensor& tensor);

 private:
  struct Loan {
    std::shared_ptr<const void> memory;  ///< While it is shared, a write goes to a copy.
    std::map<std::tuple<const std::byte*, DType, Shape, Shape>, std::optional<Fingerprint>> fingerprints;
  };

  bool lend(const ir::Node& view);

  ir::State& state_;
  std::map<ir::Value, Loan> loans_;
  std::set<ir::Value> rewritten_;  // After a loan. Another would cost a copy of the whole at each write.
};

}  // namespace tileprobe::bisect
