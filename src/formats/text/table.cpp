#include "formats/text/table.h"

#include "formats/characters.h"
#include "formats/elements.h"
#include "formats/text/cells.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

/// 0, 1, 2...: the names that pandas gives to unnamed columns.
bool is_numbering(CellSpan cells) {
  std::size_t expected = 0;
  return std::ranges::all_of(cells, [&](std::string_view cell) { return cell == std::to_string(expected++); });
}

bool is_integer(std::string_view cell) { return all_digits(cell.substr(cell.starts_with('-') ? 1 : 0)); }

/// A number, a mistyped one, or the mark of a missing one.
bool resembles_value(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-.");
  if (first != std::string_view::npos && is_digit(cell[first]) && !contains(cell, ' ')) return true;
  return is_number(cell) || cell.starts_with('#') || is_one_of(cell, {"NA", "N/A", "null", "None", "-", "?", "..."});
}

class Table {
 public:
  Table(const Lines& lines, const std::optional<Shape>& wanted)
      : lines_(lines), rows_(lines), wanted_(wanted), dialect_(find_dialect(lines)) {
    find_first_row();
    if (is_column_of_decimals()) dialect_.delimiter = ';';
    width_ = std::max(width_, dialect_.split(rows_[0]).size());
    check_titles();
    if (starts_with_numbering()) rows_ = rows_.subspan(1);
  }

  Shape read(Numbers& numbers) const {
    const char decimal_mark = find_decimal_mark(rows_, dialect_);
    const std::size_t skipped = indexed_ ? 1 : 0;
    std::int64_t count = 0;
    for (const Line& row : rows_) {
      const Cells cells = dialect_.split(row);
      for (const std::string_view cell : CellSpan(cells).subspan(skipped)) numbers.add(cell, row.number, decimal_mark);
      count += static_cast<std::int64_t>(cells.size() - skipped);
      check_width(row, cells.size());
    }
    const auto height = static_cast<std::int64_t>(rows_.size());
    return wanted_ || height == 1 || count == height ? Shape{count} : Shape{height, count / height};
  }

 private:
  [[nodiscard]] std::span<const Line> titles() const { return lines_.first(lines_.size() - rows_.size()); }

  [[nodiscard]] bool is_wanted(std::size_t height, std::size_t width) const {
    return wanted_ && fit_shape(*wanted_, static_cast<std::int64_t>(height * width));
  }

  void find_first_row() {
    for (; !rows_.empty(); rows_ = rows_.subspan(1)) {
      const Cells cells = dialect_.split(rows_[0]);
      if (rows_.size() > 1 && heads_indexed_rows(cells)) {
        indexed_ = true;
        width_ = cells.size();
        rows_ = rows_.subspan(1);
        return;
      }
      if (all_numbers(cells)) return;
    }
    const auto row = std::ranges::find_if(lines_, [](const Line& line) { return is_mostly_numbers(line); });
    if (row != lines_.end()) refuse_line(*row, "");
    refuse("no line is a row of numbers; line {} is {}", lines_.back().number, excerpt(trim(lines_.back().text)));
  }

  /// Whether this header, of the first line in `rows_`, says that the rows below begin with their index.
  [[nodiscard]] bool heads_indexed_rows(CellSpan header) const {
    const Cells below = dialect_.split(rows_[1]);
    if (below[0].empty() || !all_numbers(CellSpan(below).subspan(1))) return false;
    const auto are_names = [](CellSpan cells) { return is_numbering(cells) || std::ranges::none_of(cells, is_number); };
    if (header[0].empty()) return header.size() >= below.size() && are_names(header.subspan(1));
    const bool named =
        header.size() == below.size() && is_one_of(header[0], {"index", "idx", "i", "id", "row", "Unnamed: 0"});
    const bool printed = header.size() + 1 == below.size() && dialect_.delimiter == ' ' && is_space(rows_[0].text[0]);
    return (named || printed) && are_names(header) && counts_up(rows_.subspan(1));
  }

  [[nodiscard]] bool counts_up(std::span<const Line> rows) const {
    std::size_t expected = dialect_.split(rows[0])[0] == "1" ? 1 : 0;
    return std::ranges::all_of(rows,
                               [&](const Line& row) { return dialect_.split(row)[0] == std::to_string(expected++); });
  }

  /// pandas heads unnamed columns 0,1,2 and never writes a float without its point or exponent.
  [[nodiscard]] bool starts_with_numbering() const {
    if (indexed_ || rows_.size() < 2 || !is_numbering(dialect_.split(rows_[0]))) return false;
    const bool with = is_wanted(rows_.size(), width_);
    if (with != is_wanted(rows_.size() - 1, width_)) return !with;
    return width_ > 1 && titles().empty() && std::ranges::none_of(rows_.subspan(1), [&](const Line& row) {
             return std::ranges::any_of(dialect_.split(row), is_integer);
           });
  }

  /// Whether lines such as 1,25 are one decimal number each, rather than two integers.
  [[nodiscard]] bool is_column_of_decimals() const {
    if (dialect_.delimiter != ',' || indexed_) return false;
    bool only_decimals_look_so = false;
    const Line* doubtful = nullptr;
    for (const Line& row : rows_) {
      const std::string_view text = trim(row.text);
      if (contains(text, '.') || !parse_number(text, ',')) return false;
      const std::size_t comma = text.find(',');
      if (comma == std::string_view::npos) continue;
      const std::string_view fraction = text.substr(comma + 1);
      only_decimals_look_so |= text.starts_with("-0,") || (fraction.size() > 1 && fraction[0] == '0');
      if (doubtful == nullptr && fraction.size() > comma) doubtful = &row;
    }
    if (!titles().empty() && dialect_.split(titles().back()).size() == 2) return false;
    if (wanted_ && wanted_->size() > 1 && wanted_->back() == 2 && !only_decimals_look_so) return false;
    const bool one_column = is_wanted(rows_.size(), 1);
    if (one_column != is_wanted(rows_.size(), 2)) return one_column;
    if (only_decimals_look_so || doubtful == nullptr || rows_.size() == 1) return only_decimals_look_so;
    refuse("line {0} has {1}, which may be one number or two (give --shape {2} or --shape {2},2)", doubtful->number,
           excerpt(trim(doubtful->text)), rows_.size());
  }

  /// A first row with a typing error must not pass for a header, nor a column of missing values for padding.
  void check_titles() const {
    if (indexed_ || titles().empty() || states_shape(titles().back().text)) return;
    const Line& last = titles().back();
    const Cells cells = dialect_.split(last);
    if (is_mostly_numbers(last)) refuse_line(last, "");
    if (cells.size() == width_ && std::ranges::any_of(cells, resembles_value)) {
      refuse_line(last, " (if the line is a title or a header, begin it with #)");
    }
    const auto marks = [&](const Line& line) { return std::ranges::count(line.text, dialect_.delimiter); };
    const bool names_empty_column =
        dialect_.delimiter != ' ' && cells.size() > width_ && marks(last) == marks(rows_[0]);
    if (names_empty_column) refuse_word("", rows_[0].number);
  }

  void check_width(const Line& row, std::size_t width) const {
    const bool wrapped = width < width_ && &row == &rows_.back();
    if (width == width_ || (wrapped && wanted_)) return;
    refuse("line {} has {} {} where the table has {}{}", row.number, width, width == 1 ? "cell" : "cells", width_,
           wrapped ? " (if the rows are only wrapped, give --shape)" : "");
  }

  [[noreturn]] void refuse_line(const Line& line, std::string_view advice) const {
    const Cells cells = dialect_.split(line);
    const auto wrong =
        std::ranges::find_if(cells, [](std::string_view cell) { return !cell.empty() && !is_number(cell); });
    refuse_word(wrong != cells.end() ? *wrong : "", line.number, advice);
  }

  std::span<const Line> lines_;
  std::span<const Line> rows_;
  const std::optional<Shape>& wanted_;
  Dialect dialect_;
  std::size_t width_ = 0;  ///< With the index column.
  bool indexed_ = false;
};

}  // namespace

Shape read_table(const Lines& lines, const std::optional<Shape>& wanted, Numbers& numbers) {
  return Table(lines, wanted).read(numbers);
}

}  // namespace tileprobe::formats
