#pragma once

#include "cause/logic/grafts.h"

namespace tileprobe::cause::logic {

/// The wanted values were the results of another step: one that was overwritten before it was read, or that a store or
/// a cast should have taken.
std::optional<Explanation> mistaken_source(Study& study, std::span<const Graft> grafts);

}  // namespace tileprobe::cause::logic
