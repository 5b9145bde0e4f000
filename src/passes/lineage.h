#pragma once

#include <string_view>

namespace tileprobe::passes {

/// Whether a hint only says where a node came from. Two nodes that differ in nothing else do the same work.
constexpr bool is_lineage(std::string_view key) { return key == "magic" || key == "part_of" || key == "at"; }

}  // namespace tileprobe::passes
