#include "formats/text/encoding.h"

#include <algorithm>
#include <optional>

namespace tileprobe::formats {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
  std::size_t width;
  bool big_endian;

  [[nodiscard]] char32_t unit(std::string_view content, std::size_t at) const {
    char32_t code = 0;
    for (std::size_t i = 0; i < width; ++i) {
      code = code << 8 | static_cast<unsigned char>(content[at + (big_endian ? i : width - 1 - i)]);
    }
    return code;
  }

  /// By its byte order mark, or else by beginning with nothing but ASCII text and a line end.
  [[nodiscard]] bool fits(std::string_view content) const {
    if (content.size() < width) return false;
    if (unit(content, 0) == 0xfeff) return true;
    bool has_line_end = false;
    for (std::size_t at = 0; at + width <= std::min<std::size_t>(content.size(), 4096); at += width) {
      const char32_t code = unit(content, at);
      if (code > '~' || (code < ' ' && code != '\t' && code != '\r' && code != '\n')) return false;
      has_line_end |= code == '\n';
    }
    return has_line_end;
  }
};

constexpr WideEncoding kWideEncodings[] = {{4, false}, {4, true}, {2, false}, {2, true}};

void append_utf8(std::string& text, char32_t code) {
  constexpr unsigned char kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(kLeads[tail] | code >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

/// Surrogates are not paired up: what they spell is no number, and can only be in a title.
std::string to_utf8(std::string_view content, WideEncoding encoding) {
  constexpr char32_t kReplacement = 0xfffd;
  std::string text;
  for (std::size_t at = 0; at < content.size(); at += encoding.width) {
    const char32_t code = at + encoding.width <= content.size() ? encoding.unit(content, at) : kReplacement;
    append_utf8(text, code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? kReplacement : code);
  }
  return text;
}

constexpr std::pair<std::string_view, std::string_view> kLookAlikes[] = {
    {"\ufeff", ""},  {"\u200b", ""},   {"\u2212", "-"},  {"\u2013", "-"},   {"\u00a0", " "},   {"\u3000", " "},
    {"\u3001", ","}, {"\u201c", "\""}, {"\u201d", "\""}, {"\u221e", "inf"}, {"\u2026", "..."},
};

/// The ASCII character whose full-width form begins the text.
std::optional<char> narrowed(std::string_view text) {
  if (text.size() < 3 || text.substr(0, 3) < "\uff01"sv || text.substr(0, 3) > "\uff5e"sv) return std::nullopt;
  return static_cast<char>(' ' + ((text[1] & 1) << 6 | (text[2] & 0x3f)));
}

bool is_ascii(char c) { return (c & 0x80) == 0; }

std::string without_look_alikes(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    std::size_t used = std::ranges::find_if_not(text, is_ascii) - text.begin();
    const auto* alike = std::ranges::find_if(kLookAlikes, [&](const auto& row) { return text.starts_with(row.first); });
    if (alike != std::end(kLookAlikes)) {
      plain += alike->second;
      used = alike->first.size();
    } else if (const std::optional<char> narrow = narrowed(text)) {
      plain += *narrow;
      used = 3;
    } else {
      used = std::max<std::size_t>(used, 1);
      plain += text.substr(0, used);
    }
    text.remove_prefix(used);
  }
  return plain;
}

}  // namespace

std::string_view plain_text(std::string_view content, std::string& storage) {
  const auto* wide = std::ranges::find_if(kWideEncodings, [&](WideEncoding each) { return each.fits(content); });
  if (wide != std::end(kWideEncodings)) content = storage = to_utf8(content, *wide);
  if (!std::ranges::all_of(content, is_ascii)) content = storage = without_look_alikes(content);
  if (content.ends_with('\x1a')) content.remove_suffix(1);  // The end-of-file mark of DOS.
  return content;
}

}  // namespace tileprobe::formats
