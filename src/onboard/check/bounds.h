#pragma once

// How far a faithful device may lie from the simulator. It may round each step the other way, sum in any order, and
// compute its functions coarsely. Errors are carried through each event, so a step that they can flip is known too.

#include "flow/event.h"

namespace tileprobe::onboard {

using Numbers = std::vector<double>;

struct Estimate {
  Numbers values;
  Numbers bounds;  ///< Infinite where the device's value cannot be known.
};

/// The distance between the floats of a type near a value; 0 for an integer type or a value that is not finite.
double ulp(DType dtype, double value);

/// The results of an event that computes: any but a source, a constant, a move or an opaque one.
Estimate estimate(const flow::Event& event, const std::vector<Estimate>& operands);

}  // namespace tileprobe::onboard
