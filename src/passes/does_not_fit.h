#pragma once

#include "base/error.h"

namespace tileprobe::passes {

/// The kernel's tiles are too large for the chip, so that no compiler could take it. Any other refusal of a pass is a
/// limit of ours.
class DoesNotFit : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace tileprobe::passes
