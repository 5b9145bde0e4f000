#include "verify/table.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "formats/csv.h"
#include "formats/pypto/description.h"

namespace tileprobe::verify {

Table::Table(std::string_view header) : text_(std::string(header) + '\n') {
  for (std::size_t at = 0; at < header.size(); at += columns_.back().size() + 1)
    columns_.push_back(header.substr(at, header.find(',', at) - at));
}

void Table::add(const Cells& cells) {
  std::vector<std::string> row(columns_.size());
  row[0] = std::to_string(++rows_);
  for (const auto& [column, text] : cells) {
    const auto found = std::ranges::find(columns_, column);
    invariant(found != columns_.end(), "a cell belongs to a column of its table");
    row[found - columns_.begin()] = text;
  }
  text_ += formats::csv_line(row);
}

std::string shape_cell(const Shape& shape) { return fmt::format("[{}]", formats::joined(shape, ',')); }
std::string real_cell(double value) { return std::isnan(value) ? "nan" : fmt::format("{:.7g}", value); }
std::string timestamp_cell(std::int64_t timestamp) { return fmt::format("{}'", timestamp); }

}  // namespace tileprobe::verify
