#pragma once

#include "driver/pl_dumps/reader.h"
#include "trace/finding.h"

namespace tileprobe::driver {

/// A unified diff of two dumps. If they differ in a few lines it has all, and otherwise the parts around `focus`, which
/// are lines of either. Statements are paired by the names that they assign, since a pass may change every line.
std::string diff_around(const Dump& before, const Dump& after, std::span<const Location> focus);

}  // namespace tileprobe::driver
