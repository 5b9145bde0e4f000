#pragma once

#include <string_view>

namespace tileprobe {

/// Whether a kernel's parameter is its workspace, which the vendor's libraries use and ours do not.
bool is_named_workspace(std::string_view parameter);

}  // namespace tileprobe
