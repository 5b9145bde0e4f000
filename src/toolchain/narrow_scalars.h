#pragma once

#include <span>
#include <string>

#include "trace/finding.h"

namespace tileprobe {

/// Makes the user's code report each integer that it puts into 8 or 16 bits and that does not fit: by an assignment, an
/// increment, a cast, or a call of its own function. No line moves, and no value changes.
///
///     uint16_t offset = row * cols;   =>   uint16_t offset = watched<decltype(offset)>("offset", row * cols);
///
/// For an experiment, the types that `wide_lines` put integers into get 32 bits. It goes by tokens and knows no scopes,
/// so the result may fail to compile.
std::string with_watched_scalars(std::string_view preprocessed, std::string_view own_headers,
                                 std::span<const Location> wide_lines);

}  // namespace tileprobe
