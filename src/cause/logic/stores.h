#pragma once

#include "cause/logic/grafts.h"

namespace tileprobe::cause::logic {

struct StoreFault {
  Explanation explanation;
  /// Whether the stores show it by themselves. Right values in a wrong order may as well come from a load.
  bool is_evident = false;
};

/// The store that put right values in wrong places, or ran on over elements that were to be kept.
std::optional<StoreFault> store_fault(Study& study, const Graft& graft);

}  // namespace tileprobe::cause::logic
