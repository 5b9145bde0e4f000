#pragma once

#include "ascendc/library/array.h"

// Both are built from the op table in fp64, to an absolute error of about 1e-12.
namespace tileprobe::library {

Array log_gamma(const Array& operand);
Array digamma(const Array& operand);

}  // namespace tileprobe::library
