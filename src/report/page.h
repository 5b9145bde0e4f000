#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "report/text.h"

namespace tileprobe {

enum class Ink : std::uint8_t { plain, bold, faint, red, yellow, green, blue };

/// The terminal report's layout and colours. Text passes through `printable` on its way in, except in `line`.
class Page {
 public:
  /// The column at which a field's text starts.
  static constexpr std::size_t kFieldIndent = 13;

  explicit Page(TextOptions options);

  /// Starts a section: "bug[padding]: row_max reads 28 columns that hold no data".
  void heading(std::string_view tag, Ink ink, std::string_view text);

  /// "  fix        before line 14, add ...". Left out if the text is empty.
  void field(std::string_view label, std::string_view text);

  /// The entry `index` of a field that is a list. Only the first shows the label, and the text hangs beside `bullet`.
  void item(std::string_view label, std::size_t index, std::string_view bullet, std::string_view text);

  /// Wrapped text under a `prefix` that is already painted and takes `indent` columns. Later lines get `margin`.
  void hanging(std::string_view prefix, std::string_view margin, std::size_t indent, std::string_view text, Ink ink);

  /// Text that is already printable.
  void line(std::string_view text);

  /// One empty line, however often it is asked for, and none at the top.
  void gap();

  [[nodiscard]] std::string paint(Ink ink, std::string_view text) const;

  /// "kernel.cpp:14"
  [[nodiscard]] std::string place(const Location& location) const;

  [[nodiscard]] std::size_t width() const { return options_.width; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  TextOptions options_;
  std::string text_;
  bool gap_pending_ = false;
};

}  // namespace tileprobe
