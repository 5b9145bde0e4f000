#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tileprobe {

/// "1 element", "3 elements".
std::string counted(std::int64_t count, std::string_view noun);

/// "21.9%". A part that is not the whole never reads "100%", and one that is not empty never "0%".
std::string percent(std::int64_t part, std::int64_t whole);

/// "element 3", or "elements 3 to 7" for the range [3, 8).
std::string span_of(std::string_view noun, std::int64_t begin, std::int64_t end);

}  // namespace tileprobe
