#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensor/tensor.h"

namespace tileprobe::verify {

/// Cells by the headers of their columns. The others are empty.
using Cells = std::vector<std::pair<std::string_view, std::string>>;

/// A CSV file whose first column numbers its rows.
class Table {
 public:
  /// The header line, without its end. It must outlive the table.
  explicit Table(std::string_view header);

  void add(const Cells& cells);
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::vector<std::string_view> columns_;
  std::string text_;
  std::size_t rows_ = 0;
};

/// "[4,64]"
std::string shape_cell(const Shape& shape);
std::string real_cell(double value);
/// With the apostrophe that keeps a spreadsheet from rounding it.
std::string timestamp_cell(std::int64_t timestamp);

}  // namespace tileprobe::verify
