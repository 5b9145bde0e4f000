#pragma once

#include <optional>

#include "trace/finding.h"

namespace tileprobe {

/// The first line of the innermost `for`, `while` or `do` statement that holds this line of a C++ file.
std::optional<Location> enclosing_loop(const Location& line);

}  // namespace tileprobe
