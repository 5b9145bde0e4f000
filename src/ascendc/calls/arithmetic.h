#pragma once

#include "numeric/cast.h"

namespace tileprobe {

/// From now on, the kernel's own float arithmetic reaches its core's ScalarFlow.
void follow_scalar_arithmetic();

/// The same for a conversion that one of our functions does for it. `frame` is that function's.
void follow_conversion(const void* frame, DType from, double value, DType to, Round round);

}  // namespace tileprobe
