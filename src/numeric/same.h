#pragma once

#include <cmath>

namespace tileprobe {

/// Equal, or both NaN.
inline bool is_same_number(double one, double other) { return one == other || (std::isnan(one) && std::isnan(other)); }

}  // namespace tileprobe
