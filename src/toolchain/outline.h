#pragma once

#include <optional>
#include <string_view>

#include "trace/finding.h"

namespace tileprobe {

/// The first line of the innermost `for`, `while` or `do` statement that holds this line of a C++ file.
std::optional<Location> enclosing_loop(const Location& line);

/// For `Call(..., params)` on this line, the `params.member = ...` before it. Empty unless there is just one between
/// the call and the variable's declaration, or the last call that took it.
std::optional<Location> member_assignment(const Location& call, std::string_view member);

}  // namespace tileprobe
