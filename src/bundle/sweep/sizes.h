#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tileprobe::bundle {

/// The values to try in place of a size, each with its reason: those around the 32-byte block, and around the tiles and
/// the cores' shares along the axis that has this size in the launches of this process.
std::map<std::int64_t, std::string> sizes_around(std::int64_t size);

}  // namespace tileprobe::bundle
