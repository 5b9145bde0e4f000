#pragma once

#include <string_view>

#include "numeric/cast.h"

namespace tileprobe {

// In the order of their enums.
inline constexpr std::string_view kRoundNames[] = {"nearest_even", "nearest_away", "down", "up", "toward_zero", "odd"};
inline constexpr std::string_view kOverflowNames[] = {"standard", "saturate", "wrap"};

constexpr std::string_view name(Round round) { return kRoundNames[static_cast<int>(round)]; }
constexpr std::string_view name(Overflow overflow) { return kOverflowNames[static_cast<int>(overflow)]; }

}  // namespace tileprobe
