#pragma once

#include <string>
#include <string_view>

namespace tileprobe::formats {

/// The text without its byte order mark, as UTF-8 if it was UTF-16 or UTF-32, and with the digits, signs and
/// separators of word processors and Chinese keyboards in ASCII. Other bytes stay, so a title may be in any legacy
/// encoding. The result views `content` or `storage`.
std::string_view plain_text(std::string_view content, std::string& storage);

}  // namespace tileprobe::formats
