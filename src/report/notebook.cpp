#include "report/notebook.h"

#include <fmt/core.h>

#include "report/printable.h"

namespace tileprobe {
namespace notebook {
namespace {

constexpr std::string_view kRed = "#d1242f";
constexpr std::string_view kGreen = "#1a7f37";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'$").find(letter) != std::string_view::npos;  // `$` starts a formula.
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string row(std::string_view label, std::string_view text) {
  return fmt::format("<tr><th style='text-align:left'>{}</th><td style='text-align:left'>{}</td></tr>", label,
                     escaped(text));
}

std::string element(const Mismatch& mismatch) {
  return fmt::format("{} is {}, expected {}", to_string(mismatch.index), mismatch.actual_text, mismatch.golden_text);
}

/// A cell with a single wrong element is still plain to see.
std::string picture(const ErrorMap& map, std::int64_t count) {
  constexpr int kPixels = 8;
  const std::size_t rows = map.wrong.size(), columns = rows == 0 ? 0 : map.wrong.front().size();
  std::string svg = fmt::format(
      "<svg role='img' aria-label='where the wrong elements are' width='{}' height='{}' viewBox='0 0 {} {}' "
      "shape-rendering='crispEdges'>",
      columns * kPixels, rows * 2 * kPixels, columns, rows * 2);
  for (std::size_t y = 0; y < rows; ++y) {
    for (std::size_t x = 0; x < map.wrong[y].size(); ++x) {
      const std::int64_t wrong = map.wrong[y][x],
                         size = map.cell_size(static_cast<std::int64_t>(y), static_cast<std::int64_t>(x), count);
      if (size == 0) continue;
      svg += fmt::format(
          "<rect x='{}' y='{}' width='1' height='2' fill='{}' opacity='{:.2f}'><title>{} of {} wrong</title></rect>", x,
          y * 2, wrong > 0 ? kRed : "gray",
          wrong > 0 ? 0.4 + 0.6 * static_cast<double>(wrong) / static_cast<double>(size) : 0.15, wrong, size);
    }
  }
  return svg + fmt::format("</svg><div><small>a cell is {} by {} elements{}</small></div>", map.cell_height,
                           map.cell_width, map.by_rows ? "" : fmt::format(", in lines of {}", map.line_length));
}

}  // namespace
}  // namespace notebook

std::string to_notebook(const ComparisonResult& result) {
  const Comparison& comparison = result.comparison;
  std::string html =
      fmt::format("<div style='border-left:4px solid {};padding-left:8px'><b>{}</b><table>",
                  result.passed() ? notebook::kGreen : notebook::kRed, notebook::escaped(headline(comparison)));
  html += notebook::row("tensors", fmt::format("{}, {} against {}; rtol {:g}, atol {:g}", to_string(comparison.shape),
                                               name(comparison.actual_dtype), name(comparison.golden_dtype),
                                               comparison.tolerance.rtol, comparison.tolerance.atol));
  html += notebook::row("error", fmt::format("largest {:.3g}, mean {:.3g}, largest relative {:.3g}", comparison.max_abs,
                                             comparison.mean_abs, comparison.max_rel));
  if (comparison.first_mismatch) html += notebook::row("first", notebook::element(*comparison.first_mismatch));
  if (comparison.worst_mismatch) html += notebook::row("worst", notebook::element(*comparison.worst_mismatch));
  for (const Pattern& pattern : comparison.patterns) html += notebook::row(name(pattern.kind), pattern.description);
  for (const Suspect& suspect : result.suspects)
    html += notebook::row("suspect", fmt::format("{}: {}", name(suspect.cause), suspect.check));
  return html + "</table>" + (comparison.map ? notebook::picture(*comparison.map, comparison.count) : "") + "</div>";
}

}  // namespace tileprobe
