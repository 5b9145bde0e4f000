#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tileprobe {

/// The length of the UTF-8 character that begins a text that is not empty. 0 for a control character, and for a byte
/// that is not UTF-8.
std::size_t printable_length(std::string_view text);

/// The text with control characters, other than those kept, and bytes that are not UTF-8 spelled as \xNN.
std::string escaped(std::string_view text, std::string_view kept = {});

}  // namespace tileprobe
