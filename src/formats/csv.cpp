#include "formats/csv.h"

#include <utility>

#include "base/error.h"
#include "formats/characters.h"
#include "formats/limits.h"
#include "formats/text/encoding.h"

namespace tileprobe::formats {
namespace {

char delimiter_after(std::string_view text, std::string_view landmark) {
  const auto found = std::ranges::search(text, landmark, {}, lower, lower);
  const std::string_view rest(found.end(), text.end());
  const std::size_t next = rest.find_first_not_of("\"' ");
  if (next == std::string_view::npos) return ',';
  if (contains(",;\t|", rest[next])) return rest[next];
  return contains(rest.substr(0, next), ' ') ? ' ' : ',';
}

class CsvParser {
 public:
  CsvParser(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  std::vector<CsvRow> rows() {
    std::vector<CsvRow> all;
    while (!rest_.empty()) {
      CsvRow row{.line = line_++};
      do row.cells.push_back(cell());
      while (skip({&delimiter_, 1}));
      skip("\r");
      skip("\n");
      if (!std::ranges::all_of(row.cells, &std::string::empty)) all.push_back(std::move(row));
    }
    return all;
  }

 private:
  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view take_until(std::string_view stops) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string cell() {
    while (skip(" ")) continue;
    std::string text;
    while (skip("\"")) {
      text += take_until("\"");
      if (skip("\"") && rest_.starts_with('"')) text += '"';
    }
    line_ += std::ranges::count(text, '\n');
    const char stops[] = {delimiter_, '\r', '\n'};
    std::string_view bare = trim(take_until({stops, std::size(stops)}));
    if (bare.size() >= 2 && bare.starts_with('\'') && bare.ends_with('\'')) bare = bare.substr(1, bare.size() - 2);
    return text += bare;
  }

  std::string_view rest_;
  char delimiter_;
  std::size_t line_ = 1;
};

}  // namespace

std::vector<CsvRow> parse_csv(std::string_view content, std::string_view landmark) {
  if (content.size() > kMaxTextGiB << 30) refuse("it is over the limit for text of {} GiB", kMaxTextGiB);
  std::string storage;
  const std::string_view text = plain_text(content, storage);
  const char delimiter = delimiter_after(text, landmark);
  if (std::cmp_greater(std::ranges::count(text, delimiter) + std::ranges::count(text, '\n'), kMaxTextItems))
    refuse("it has more cells than the limit of {}", kMaxTextItems);
  return CsvParser(text, delimiter).rows();
}

std::string inert_cell(std::string_view text) {
  const bool is_formula = !trim(text).empty() && (contains("=+-@", trim(text)[0]) || contains("\t\r", text[0]));
  return (is_formula ? "'" : "") + std::string(text);
}

std::string csv_line(std::span<const std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += ',';
    if (cell.find_first_of(",\"\r\n") == std::string::npos) {
      line += cell;
      continue;
    }
    line += '"';
    for (const char c : cell) line.append(c == '"' ? 2 : 1, c);
    line += '"';
  }
  return line += '\n';
}

}  // namespace tileprobe::formats
