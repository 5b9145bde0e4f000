#pragma once

// Faults in what a launch is given, and in what its reference is.

#include "cause/logic/grafts.h"

namespace tileprobe::cause::logic {

/// A tensor that should have been cleared.
std::optional<Explanation> stale_state(Study& study);

/// Two tensors that are swapped, or one that is read in place of another.
std::optional<Explanation> mistaken_tensor(Study& study);

/// A tensor that holds other data than the reference takes for it.
std::optional<Explanation> foreign_tensor(Study& study, const Graft& graft);

/// A reference that reads what the launch has overwritten.
std::optional<Explanation> mistaken_reference(Study& study);

}  // namespace tileprobe::cause::logic
