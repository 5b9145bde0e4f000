#pragma once

#include "cause/failure.h"
#include "cause/op_error.h"

namespace tileprobe::cause {

/// The rounding error that has built up at each op behind a sample of the wrong elements, in the order of their first
/// runs. The last entry holds those elements against the golden, so a leap there is an error that is no rounding.
std::vector<OpError> error_growth(const Failure& failure);

}  // namespace tileprobe::cause
