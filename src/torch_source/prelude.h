#pragma once

// The Python helpers for what PyTorch has no call for: valid shapes, round modes, and cores that wait for each other.

#include <string>
#include <string_view>
#include <vector>

namespace tileprobe::torch_source {

std::vector<std::string_view> helper_names();

/// The definitions of the helpers that the source names, and of those that they need.
std::string helpers_for(std::string_view source);

}  // namespace tileprobe::torch_source
