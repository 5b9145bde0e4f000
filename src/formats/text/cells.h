#pragma once

#include <span>

#include "formats/text/lines.h"

// How the lines of a table divide into cells.
namespace tileprobe::formats {

using Cells = std::vector<std::string_view>;
using CellSpan = std::span<const std::string_view>;

struct Dialect {
  char delimiter = ' ';    ///< A space stands for any run of white space.
  std::size_t margin = 0;  ///< Empty columns to the left of the table.

  /// The cells without their padding and quotes, and without the empty ones at the end.
  [[nodiscard]] Cells split(const Line& line) const;
};

/// With either decimal mark.
bool is_number(std::string_view cell);

/// Whether there is a number, and nothing else but empty cells.
bool all_numbers(CellSpan cells);

/// The dialect that finds the most rows of numbers, and then the most numbers, in the last lines, which are the
/// farthest from any title.
Dialect find_dialect(std::span<const Line> lines);

/// '.' or ',', as the first cell that can be read in only one way decides. Refuses if only cells such as 1,234
/// have a comma.
char find_decimal_mark(std::span<const Line> rows, const Dialect& dialect);

}  // namespace tileprobe::formats
