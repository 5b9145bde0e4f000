#include "formats/wording.h"

#include "base/utf8.h"

namespace tileprobe::formats {

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    shown += length > 0 ? text.substr(0, length) : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(length > 0 ? length : 1);
  }
  return shown;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  if (text.size() <= kLongest) return fmt::format("'{}'", printable(text));
  std::size_t end = kLongest;
  while (end > kLongest - 3 && (text[end] & 0xc0) == 0x80) --end;
  return fmt::format("'{}...'", printable(text.substr(0, end)));
}

}  // namespace tileprobe::formats
