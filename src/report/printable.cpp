#include "report/printable.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include <fmt/core.h>

namespace tileprobe {
namespace {

constexpr char32_t kInvalid = 0x110000;
constexpr std::size_t kTabStop = 4;

struct Range {
  char32_t first;
  char32_t last;
};

constexpr auto kControls = std::to_array<Range>(
    {{0, 0x1F}, {0x7F, 0x9F}, {0x61C, 0x61C}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}});
constexpr auto kZeroWidth =
    std::to_array<Range>({{0x300, 0x36F}, {0x200B, 0x200D}, {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF}});
constexpr auto kDoubleWidth = std::to_array<Range>({{0x1100, 0x115F},
                                                    {0x2E80, 0xA4CF},
                                                    {0xAC00, 0xD7A3},
                                                    {0xF900, 0xFAFF},
                                                    {0xFE30, 0xFE6F},
                                                    {0xFF00, 0xFF60},
                                                    {0xFFE0, 0xFFE6},
                                                    {0x1F300, 0x1FAFF},
                                                    {0x20000, 0x3FFFD}});

bool among(std::span<const Range> ranges, char32_t code) {
  return std::ranges::any_of(ranges, [&](const Range& range) { return range.first <= code && code <= range.last; });
}

struct Character {
  char32_t code = kInvalid;
  std::size_t bytes = 1;

  [[nodiscard]] std::size_t columns() const { return among(kZeroWidth, code) ? 0 : among(kDoubleWidth, code) ? 2 : 1; }
};

Character first_of(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  char32_t code = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kSmallest[bytes] || code >= kInvalid || surrogate ? Character{} : Character{code, bytes};
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const Character character = first_of(text);
    if (character.code == kInvalid) return false;
    text.remove_prefix(character.bytes);
  }
  return true;
}

void wrap_line(std::string_view line, std::size_t columns, std::vector<std::string>& lines) {
  while (clip(line, columns).size() < line.size()) {
    const std::size_t indent = line.find_first_not_of(' ');
    std::size_t gap = line.rfind(' ', clip(line, columns).size());
    if (gap == std::string_view::npos || gap < indent) gap = line.find(' ', indent);
    if (gap == std::string_view::npos) break;
    lines.emplace_back(line.substr(0, gap));
    line.remove_prefix(std::min(line.find_first_not_of(' ', gap), line.size()));
  }
  lines.emplace_back(line);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  std::size_t column = 0;
  while (!text.empty()) {
    const Character character = first_of(text);
    const std::size_t before = out.size();
    if (character.code == '\t') {
      out.append(kTabStop - column % kTabStop, ' ');
    } else if (character.code == kInvalid) {
      out += "\uFFFD";
    } else if (const auto code = static_cast<unsigned>(character.code); among(kControls, code)) {
      out += code < 0x100 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    } else {
      out += text.substr(0, character.bytes);
    }
    column += columns_of(std::string_view(out).substr(before));
    text.remove_prefix(character.bytes);
  }
  return out;
}

std::string to_utf8(std::string_view text) {
  std::string input(text);
  if (is_utf8(text)) return input;
  iconv_t converter = iconv_open("UTF-8", "GB18030");
  if (converter == reinterpret_cast<iconv_t>(-1)) return input;
  std::string output(2 * text.size(), '\0');
  char* from = input.data();
  char* to = output.data();
  std::size_t unread = input.size();
  std::size_t room = output.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  return unread == 0 ? output.substr(0, output.size() - room) : input;
}

std::size_t columns_of(std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) {
    const Character character = first_of(text);
    columns += character.columns();
    text.remove_prefix(character.bytes);
  }
  return columns;
}

std::string_view clip(std::string_view text, std::size_t columns) {
  std::size_t end = 0;
  while (end < text.size()) {
    const Character character = first_of(text.substr(end));
    if (character.columns() > columns) break;
    columns -= character.columns();
    end += character.bytes;
  }
  return text.substr(0, end);
}

std::vector<std::string> wrap(std::string_view text, std::size_t columns) {
  std::vector<std::string> lines;
  do {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    wrap_line(printable(line), columns, lines);
  } while (!text.empty());
  return lines;
}

}  // namespace tileprobe
