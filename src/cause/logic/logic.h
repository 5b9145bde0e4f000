#pragma once

#include "cause/failure.h"

namespace tileprobe::cause {

/// Why a kernel computes something else than its reference, however finely both are computed: one finding for each
/// independent fault. One whose evidence holds "guess" is only a suspect.
std::vector<Finding> logic_faults(const Failure& failure);

}  // namespace tileprobe::cause
