#include <bit>
#include <cstdio>

#include "dumps/cann/kernel_dump.h"
#include "formats/characters.h"
#include "formats/cursor.h"

namespace tileprobe::dumps {
namespace {

constexpr std::size_t kSlotBytes = 8;

/// The text that a slot points to, counting from the slot.
std::string_view text_at(std::string_view slot) {
  const std::uint64_t offset = formats::Cursor(slot, "a printf record").number(kSlotBytes);
  const std::string_view rest = formats::Cursor(slot, "a printf record").skip(offset).rest();
  return rest.substr(0, rest.find('\0'));
}

/// `options` are the flags, the width and the precision.
template <typename Value>
std::string printed(std::string_view options, std::string_view conversion, Value value) {
  char text[512];
  const std::string specification = fmt::format("%{}{}", options, conversion);
  return std::snprintf(text, sizeof text, specification.c_str(), value) < 0 ? specification : text;
}

std::string argument_text(std::string_view options, char conversion, std::string_view slot) {
  const std::uint64_t bits = formats::Cursor(slot, "a printf record").number(kSlotBytes);
  if (conversion == 's') {
    const std::string text(text_at(slot));
    return options.empty() ? text : printed(options, "s", text.c_str());
  }
  if (conversion == 'c') return printed(options, "c", static_cast<int>(bits));
  if (conversion == 'p') return fmt::format("{:#x}", bits);
  if (formats::contains("diuxXo", conversion))
    return printed(options, std::string("ll") + conversion, static_cast<unsigned long long>(bits));
  const bool is_double = bits >> 32 != 0;
  return printed(options, {&conversion, 1},
                 is_double ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
}

}  // namespace

std::string format_print(std::string_view body) {
  constexpr std::size_t kLongestOptions = 6;  // A wider field would only cost time.
  constexpr std::size_t kLongestText = 1 << 20;
  std::string_view format = text_at(body);
  const auto slots_end = static_cast<std::size_t>(format.data() - body.data());
  std::string text;
  for (std::size_t slot = kSlotBytes, mark = 0; (mark = format.find('%')) != std::string_view::npos;) {
    if (text.size() > kLongestText) refuse("a printf record gives over {} bytes of text", kLongestText);
    text += format.substr(0, mark);
    format.remove_prefix(mark + 1);
    const std::string_view options = format.substr(0, format.find_first_not_of("-+ #0123456789."));
    const std::size_t last = format.find_first_not_of("hlLzjt", options.size());
    if (last == std::string_view::npos || !formats::contains("diuxXofFeEgGscp", format[last]) ||
        options.size() > kLongestOptions || slot + kSlotBytes > slots_end) {
      text += '%';
      format.remove_prefix(format.starts_with('%') ? 1 : 0);
      continue;
    }
    text += argument_text(options, format[last], body.substr(slot));
    slot += kSlotBytes;
    format.remove_prefix(last + 1);
  }
  return text += format;
}

}  // namespace tileprobe::dumps
