#pragma once

// Tables of text. Tables of numbers are in text/.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tileprobe::formats {

struct CsvRow {
  std::vector<std::string> cells;  ///< Without their quotes and padding.
  std::size_t line = 0;            ///< Where it begins, from 1.

  /// Empty past the row's end.
  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

/// The rows that hold something, in any encoding that `plain_text` takes. The delimiter is the comma, semicolon, tab,
/// bar or space that follows the first `landmark`, which is the text of a cell that is not the last of its row.
std::vector<CsvRow> parse_csv(std::string_view content, std::string_view landmark);

/// The text as a cell that a spreadsheet shows and does not run: an apostrophe goes before a formula.
std::string inert_cell(std::string_view text);

/// One line, in which a cell is quoted if it must be.
std::string csv_line(std::span<const std::string> cells);

}  // namespace tileprobe::formats
