#pragma once

// The casts that a platform does in one instruction, as the `pl` dialect's compiler knows them.

#include <optional>
#include <vector>

#include "numeric/cast.h"

namespace tileprobe::casts {

/// The type after each instruction of a shortest way, the last being `to`. A type on the way must hold every value of
/// `to`. Empty for one type, and absent if there is no such way.
std::optional<std::vector<DType>> platform_path(DType from, DType to, bool is_950);

/// What an instruction does with a value that is too large, when no saturation mode is asked for.
Overflow platform_overflow(DType from, DType to);

}  // namespace tileprobe::casts
