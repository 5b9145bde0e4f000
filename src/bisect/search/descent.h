#pragma once

#include "bisect/search/history.h"

namespace tileprobe::bisect {

struct Descent {
  std::optional<Culprit> culprit;
  bool is_overlap = false;  ///< Two live tensors lie at one address.
};

/// Walks back from a wrong element of an argument, to a node that has right inputs and a wrong result or place.
///
/// While both runs do the same steps, it follows them side by side, along the operand that differs most. Where they do
/// not, as when one is the other cut into tiles, it follows the values that the right run never had.
Descent descend(const History& before, const History& after, const Placement& inputs, const Difference& difference);

}  // namespace tileprobe::bisect
