#include "formats/text/lines.h"

#include "base/error.h"
#include "formats/characters.h"
#include "formats/limits.h"
#include "formats/text/number.h"

namespace tileprobe::formats {
namespace {

/// These stand where a value should, so they must not pass for comments.
bool is_spreadsheet_error(std::string_view text) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"#N/A", "#NUM!", "#DIV/0!", "#VALUE!", "#NAME?", "#REF!"},
      [&](std::string_view error) { return text.starts_with(error); });
}

std::string_view without_comment(std::string_view line) {
  if (trim(line).starts_with('%') || trim(line).starts_with("```")) return {};
  for (const std::string_view opener : {"#", "//"}) {
    const std::size_t at = line.find(opener);
    if (at == std::string_view::npos || is_spreadsheet_error(line.substr(at))) continue;
    if (at == 0 || is_space(line[at - 1])) line = line.substr(0, at);
  }
  return line;
}

template <typename Visit>
void for_each_content_line(std::string_view text, const Visit& visit) {
  std::size_t count = 0;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    const std::string_view line = without_comment(text.substr(0, end));
    if (line.find_first_not_of(" \t\f\v,;") != std::string_view::npos) {
      if (++count > kMaxTextItems) refuse("it has more lines than the limit of {}", kMaxTextItems);
      visit(Line{line, number});
    }
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
}

}  // namespace

Lines content_lines(std::string_view text) {
  // A line takes many times its size in the list, so a text that may have too many is counted first.
  if (text.size() > 2 * kMaxTextItems && static_cast<std::size_t>(std::ranges::count(text, '\n')) >= kMaxTextItems)
    for_each_content_line(text, [](const Line& /*line*/) {});
  Lines lines;
  for_each_content_line(text, [&](const Line& line) { lines.push_back(line); });
  return lines;
}

bool is_mostly_numbers(const Line& line) {
  constexpr std::string_view kSeparators = " \t,;|\"'[](){}";
  std::ptrdiff_t lead = 0;
  for (std::size_t at = 0; (at = line.text.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
    const std::string_view word = line.text.substr(at, line.text.find_first_of(kSeparators, at) - at);
    if (!is_one_of(word, {"tensor", "array"}) && !contains(word, '=')) lead += parse_number(word) ? 1 : -1;
    at += word.size();
  }
  return lead > 0;
}

bool states_shape(std::string_view text) {
  for (const char* word : {"shape", "Shape", "SHAPE", "size", "Size"}) {
    if (contains(text, word)) return true;
  }
  return false;
}

}  // namespace tileprobe::formats
