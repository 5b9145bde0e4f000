#include "formats/text/cells.h"

#include "formats/characters.h"
#include "formats/limits.h"
#include "formats/text/number.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

constexpr std::size_t kSampleLines = 100;
constexpr std::size_t kSampleLineBytes = 4096;

bool is_quote(char c) { return c == '"' || c == '\''; }

std::string_view unquoted(std::string_view cell) {
  const bool in_quotes = cell.size() >= 2 && is_quote(cell[0]) && cell.back() == cell[0];
  return in_quotes ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

std::size_t cell_end(std::string_view text, char delimiter) {
  bool in_quotes = false;
  const auto end = std::ranges::find_if(text, [&](char c) {
    in_quotes ^= c == '"';
    return !in_quotes && (delimiter == ' ' ? is_space(c) : c == delimiter);
  });
  return end - text.begin();
}

/// Between tabs, the space in 1 234.5 must not pass for another separator.
bool groups_by_spaces(const Line& line) {
  if (!contains(trim(line.text), '\t')) return false;
  return std::ranges::any_of(Dialect{'\t'}.split(line), [](std::string_view cell) {
    const std::string_view whole = cell.substr(0, cell.find_first_of(".,"));
    return contains(whole, ' ') && is_grouped(whole.substr(whole.starts_with('-') ? 1 : 0), ' ');
  });
}

}  // namespace

Cells Dialect::split(const Line& line) const {
  Cells cells;
  std::string_view rest = line.text.substr(0, line.text.find_last_not_of(" \t\f\v;") + 1);
  for (std::size_t column = 0; !rest.empty(); ++column) {
    const std::size_t end = cell_end(rest, delimiter);
    const std::string_view cell = trim(rest.substr(0, end));
    const bool padding = cell.empty() && (delimiter == ' ' || (cells.empty() && column < margin));
    if (!padding && cells.size() == kMaxTextItems)  // Before the list doubles.
      refuse("line {} has more cells than the limit of {}", line.number, kMaxTextItems);
    if (!padding) cells.push_back(unquoted(cell));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  while (cells.size() > 1 && cells.back().empty()) cells.pop_back();
  if (cells.empty()) cells.emplace_back();
  return cells;
}

bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

bool all_numbers(CellSpan cells) {
  return std::ranges::any_of(cells, is_number) &&
         std::ranges::all_of(cells, [](std::string_view cell) { return cell.empty() || is_number(cell); });
}

Dialect find_dialect(std::span<const Line> lines) {
  const auto sample = [](const Line& line) { return Line{line.text.substr(0, kSampleLineBytes), line.number}; };
  const std::span<const Line> tail = lines.last(std::min(lines.size(), kSampleLines));
  if (std::ranges::any_of(tail, groups_by_spaces, sample)) return {'\t'};
  Dialect best;
  std::pair<std::ptrdiff_t, std::ptrdiff_t> most(-1, 0);
  for (const char delimiter : {';', '\t', '|', ' ', ','}) {  // The comma loses a tie, as it may be a decimal mark.
    const Dialect dialect{delimiter};
    std::ptrdiff_t rows = 0;
    std::ptrdiff_t numbers = 0;
    for (const Line& line : tail) {
      const Cells cells = dialect.split(sample(line));
      rows += all_numbers(cells) ? 1 : 0;
      numbers += std::ranges::count_if(cells, is_number);
    }
    if (std::pair(rows, numbers) <= most) continue;
    most = {rows, numbers};
    best = dialect;
  }
  const Cells last = best.split(sample(lines.back()));
  best.margin = std::ranges::find_if_not(last, &std::string_view::empty) - last.begin();
  return best;
}

char find_decimal_mark(std::span<const Line> rows, const Dialect& dialect) {
  std::optional<Line> doubtful;
  bool any_point = false;
  for (const Line& row : rows) {
    any_point = any_point || contains(row.text, '.');
    if (!contains(row.text, ',') || (dialect.delimiter == ',' && !contains(row.text, '"'))) continue;
    for (const std::string_view cell : dialect.split(row)) {
      if (!contains(cell, ',')) continue;
      const bool with_point = parse_number(cell, '.').has_value();
      const bool with_comma = parse_number(cell, ',').has_value();
      if (with_point != with_comma) return with_point ? '.' : ',';
      if (with_point && !doubtful) doubtful = {cell, row.number};
    }
  }
  if (!doubtful || any_point) return '.';
  refuse("line {} has {}, whose comma may mark decimals or thousands (write a decimal point, or no comma)",
         doubtful->number, excerpt(doubtful->text));
}

}  // namespace tileprobe::formats
