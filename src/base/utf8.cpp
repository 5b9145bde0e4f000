#include "base/utf8.h"

#include <bit>

#include <fmt/core.h>

namespace tileprobe {

std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr char32_t kFirstOfLength[] = {0xa0, 0x800, 0x10000};  // Below 0xa0 lie more control characters.
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kFirstOfLength[length - 2] && code <= 0x10ffff && !surrogate ? length : 0;
}

std::string escaped(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = kept.find(text[0]) != kept.npos ? 1 : printable_length(text);
    shown += length > 0 ? text.substr(0, length) : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(length > 0 ? length : 1);
  }
  return shown;
}

}  // namespace tileprobe
