#pragma once

#include <string>
#include <string_view>

namespace tileprobe {

/// Drops the declarations of our library/ and cube/ headers that neither the user's code nor a kept declaration names.
/// So kernel_operator.h can offer the whole high-level API, and a small kernel does not pay for it. No line moves.
std::string without_unused_library(std::string_view preprocessed, const std::string& own_headers);

}  // namespace tileprobe
