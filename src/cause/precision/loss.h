#pragma once

#include "cause/precision/inquest.h"

namespace tileprobe::cause::precision {

inline constexpr std::string_view kInFp32 = "in fp32";
inline constexpr std::string_view kInInt64 = "in int64";

/// Finds the fewest lines that a widening needs, and tells why they need it: a type's range, a hardware approximation,
/// a cancellation, or else a type's precision. `change` is what the widening makes of them, such as "in fp32".
std::optional<Finding> blame_loss(const Inquest& inquest, const Search& search, std::string_view change);

}  // namespace tileprobe::cause::precision
