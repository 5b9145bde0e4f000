#pragma once

#include <functional>

#include "casts/chain.h"

namespace tileprobe::casts {

/// Visits enough codes of a source of 16 bits or more to tell a chain from a direct cast, until `visit` gives false.
///
/// Between two powers of two every type's values are evenly spaced, so both sides are staircases that repeat after two
/// steps of the coarsest grid, but for overflow at the upper end. It is enough to look on both sides of the first and
/// the last few steps there. That holds if no hop of the chain but the last wraps.
void visit_steps(const Chain& chain, const Hop& direct, const std::function<bool(std::uint64_t code)>& visit);

}  // namespace tileprobe::casts
