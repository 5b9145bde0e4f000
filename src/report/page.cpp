#include "report/page.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "report/printable.h"

namespace tileprobe {
namespace {

// In the order of Ink.
constexpr auto kEscapes = std::to_array<std::string_view>({"", "1", "2", "1;31", "1;33", "1;32", "1;34"});

constexpr std::size_t kNarrowestProse = 30;

}  // namespace

Page::Page(TextOptions options) : options_(std::move(options)) {}

void Page::heading(std::string_view tag, Ink ink, std::string_view text) {
  const std::string shown = printable(tag);
  const std::size_t indent = columns_of(shown) + 2;
  gap();
  hanging(paint(ink, shown) + ": ", std::string(indent, ' '), indent, text, Ink::bold);
}

void Page::field(std::string_view label, std::string_view text) {
  if (!text.empty()) item(label, 0, "", text);
}

void Page::item(std::string_view label, std::size_t index, std::string_view bullet, std::string_view text) {
  if (index > 0) label = "";
  const std::string padding(kFieldIndent - 2 - label.size(), ' ');
  const std::size_t indent = kFieldIndent + bullet.size();
  hanging("  " + paint(Ink::bold, label) + padding + std::string(bullet), std::string(indent, ' '), indent, text,
          Ink::plain);
}

void Page::hanging(std::string_view prefix, std::string_view margin, std::size_t indent, std::string_view text,
                   Ink ink) {
  for (const std::string& part : wrap(text, std::max(options_.width, indent + kNarrowestProse) - indent)) {
    line(std::string(prefix) + paint(ink, part));
    prefix = margin;
  }
}

void Page::line(std::string_view text) {
  if (std::exchange(gap_pending_, false)) text_ += '\n';
  text_.append(text.substr(0, text.find_last_not_of(' ') + 1)).append("\n");
}

void Page::gap() { gap_pending_ = !text_.empty(); }

std::string Page::paint(Ink ink, std::string_view text) const {
  if (!options_.colour || ink == Ink::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kEscapes.at(static_cast<std::size_t>(ink)), text);
}

std::string Page::place(const Location& location) const {
  const std::string file = printable(shorten_path(location.file, options_.folder));
  return location.line > 0 ? fmt::format("{}:{}", file, location.line) : file;
}

}  // namespace tileprobe
