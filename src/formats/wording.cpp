#include "formats/wording.h"

#include "base/utf8.h"

namespace tileprobe::formats {

std::string printable(std::string_view text) { return escaped(text); }

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  if (text.size() <= kLongest) return fmt::format("'{}'", printable(text));
  std::size_t end = kLongest;
  while (end > kLongest - 3 && (text[end] & 0xc0) == 0x80) --end;
  return fmt::format("'{}...'", printable(text.substr(0, end)));
}

}  // namespace tileprobe::formats
