#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tileprobe {

/// Valid UTF-8 that cannot steer a terminal. Tabs become spaces; other control characters, and those that reorder text,
/// become visible escapes; a byte that is not UTF-8 becomes U+FFFD.
std::string printable(std::string_view text);

/// Text that is not UTF-8 is read as GB18030, in which many Chinese sources are saved, if it is valid as that.
std::string to_utf8(std::string_view text);

/// The terminal columns that printable text takes: two for a Chinese character, none for a combining mark.
std::size_t columns_of(std::string_view text);

/// The start of printable text that fits in `columns`.
std::string_view clip(std::string_view text, std::size_t columns);

/// Printable lines of at most `columns`, broken at spaces. A longer word, such as a path, stays whole.
std::vector<std::string> wrap(std::string_view text, std::size_t columns);

}  // namespace tileprobe
