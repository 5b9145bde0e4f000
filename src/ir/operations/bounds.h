#pragma once

#include "ir/run/step.h"

namespace tileprobe::ir {

/// The part of a box that lies inside a shape. Where there is none, an extent is 0.
Box clipped(const Box& box, const Shape& shape);

/// Whether a box of operand 0 lies inside it. If not, that is a fault of the kernel.
bool within_bounds(Step& step, const Box& box, const Check& check = check::kTensorOverrun);

}  // namespace tileprobe::ir
