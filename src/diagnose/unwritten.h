#pragma once

#include <optional>

#include "diagnose/evidence.h"

namespace tileprobe {

/// If wrong elements were never written: the store, the loop or the launch that stopped short of them.
std::optional<Finding> unwritten_in(const Compared& compared);

}  // namespace tileprobe
