#include "report/analysis.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "compare/wording.h"

namespace tileprobe {
namespace {

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text.append(text.empty() ? "" : separator).append(part);
  }
  return text;
}

std::string tolerance_of(const Comparison& comparison) {
  const Tolerance& tolerance = comparison.tolerance;
  if (tolerance.rtol == 0 && tolerance.atol == 0) return "compared exactly";
  return fmt::format("rtol {:g}, atol {:g}", tolerance.rtol, tolerance.atol);
}

std::string types_of(const Comparison& comparison) {
  if (comparison.actual_dtype == comparison.golden_dtype) return std::string(name(comparison.actual_dtype));
  return fmt::format("{} against {}", name(comparison.actual_dtype), name(comparison.golden_dtype));
}

std::string statistics_of(const Comparison& comparison) {
  if (std::isnan(comparison.max_abs)) return "no element is finite on both sides";
  return fmt::format("max {:.4g}, mean {:.4g}, max relative {:.4g}, cosine {}", comparison.max_abs, comparison.mean_abs,
                     comparison.max_rel, comparison.cosine ? fmt::format("{:.6f}", *comparison.cosine) : "undefined");
}

std::string place_of(const Mismatch& element) {
  const std::string index = to_string(element.index);
  return element.index.size() > 1 ? fmt::format("{} (flat {})", index, element.flat) : index;
}

std::string element_of(const Mismatch& element) {
  const auto value = [](const std::string& text, double number) {
    return text.empty() ? fmt::format("{}", number) : text;
  };
  return fmt::format("{} is {}, expected {}", element.index.empty() ? "the value" : place_of(element),
                     value(element.actual_text, element.actual), value(element.golden_text, element.golden));
}

std::string specials_of(const Comparison& comparison) {
  const auto pair = [](const char* kind, std::int64_t actual, std::int64_t golden) {
    return actual == 0 && golden == 0 ? "" : fmt::format("{} {} (golden {})", kind, actual, golden);
  };
  const SpecialValues& actual = comparison.actual_values;
  const SpecialValues& golden = comparison.golden_values;
  return joined({pair("zeros", actual.zeros, golden.zeros), pair("NaN", actual.nans, golden.nans),
                 pair("infinities", actual.infinities, golden.infinities)},
                ", ");
}

// A cell with one wrong element never looks clean, and one with one right element never looks full.
char glyph_of(std::int64_t wrong, std::int64_t size) {
  if (wrong <= 0) return '.';
  if (wrong >= size) return '#';
  return wrong >= size - wrong ? 'X' : 'x';
}

std::string cells_of(const Page& page, const ErrorMap& map, std::size_t row, std::int64_t count) {
  std::string glyphs;
  for (const std::int64_t wrong : map.wrong[row]) {
    const auto column = static_cast<std::int64_t>(glyphs.size());
    glyphs += glyph_of(wrong, map.cell_size(static_cast<std::int64_t>(row), column, count));
  }
  std::string painted;
  for (std::size_t at = 0, end = 0; at < glyphs.size(); at = end) {
    const bool clean = glyphs[at] == '.';
    end = std::min(clean ? glyphs.find_first_not_of('.', at) : glyphs.find('.', at), glyphs.size());
    painted += page.paint(clean ? Ink::faint : Ink::red, glyphs.substr(at, end - at));
  }
  return painted;
}

std::string legend_of(const ErrorMap& map) {
  const std::string layout = map.by_rows ? "rows down, columns across" : "by flat index";
  if (map.cell_height == 1 && map.cell_width == 1) return layout + "; # is a wrong element";
  const std::string cell = map.by_rows ? counted(map.cell_height, "row") + " by " + counted(map.cell_width, "column")
                                       : counted(map.cell_width, "element");
  return fmt::format("{}; a cell is {}\nwrong in a cell: # all, X half or more, x some, . none", layout, cell);
}

void add_map(Page& page, const Comparison& comparison) {
  const ErrorMap& map = *comparison.map;
  // A saved report may have been edited.
  if (map.line_length < 1 || map.cell_height < 1 || map.cell_height > comparison.count / map.line_length + 1) return;
  if (map.cell_width < 1 || map.cell_width > map.line_length) return;
  page.field("map", legend_of(map));
  const std::int64_t step = map.by_rows ? map.cell_height : map.line_length;
  for (std::size_t row = 0; row < map.wrong.size(); ++row) {
    const std::string start = fmt::format("{:>{}}  ", static_cast<std::int64_t>(row) * step, Page::kFieldIndent - 2);
    page.line(page.paint(Ink::blue, start) + cells_of(page, map, row, comparison.count));
  }
}

void add_elements(Page& page, const Comparison& comparison) {
  const auto& [first, last, worst] =
      std::tie(comparison.first_mismatch, comparison.last_mismatch, comparison.worst_mismatch);
  if (!first) return;
  page.field("first", element_of(*first));
  if (worst && worst->flat != first->flat) page.field("worst", element_of(*worst));
  if (last && last->flat != first->flat) {
    page.field("spread", fmt::format("{}, ending at {}", counted(comparison.runs, "unbroken run"), place_of(*last)));
  }
}

void add_explanations(Page& page, const ComparisonResult& result) {
  if (result.provenance) {
    page.field("origin", result.provenance->sentence);
    if (result.provenance->store) page.field("stored at", page.place(*result.provenance->store));
  }
  if (!result.suspects.empty()) page.gap();
  for (std::size_t i = 0; i < result.suspects.size(); ++i) {
    const Suspect& suspect = result.suspects[i];
    page.item("suspects", i, fmt::format("{}. ", i + 1),
              fmt::format("{}: {}. {}", name(suspect.cause), suspect.symptom, suspect.check));
  }
}

std::string standing_of(const Acceptance& acceptance) {
  return fmt::format("{} {}", acceptance.passed ? "meets" : "fails", acceptance.standard);
}

void add_acceptance(Page& page, const Acceptance& acceptance) {
  page.field("standard", fmt::format("{}: {}", standing_of(acceptance), acceptance.rule));
  for (const Criterion& each : acceptance.criteria) {
    page.item("", 1,
              each.met        ? "met     "
              : each.advisory ? "warning "
                              : "not met ",
              fmt::format("{} is {:.6g}; {} {} {:g}", each.name, each.value, each.advisory ? "advised" : "wanted",
                          each.relation, each.limit));
  }
  if (!acceptance.hidden.empty()) page.field("hidden", "the pass hides a pattern: " + acceptance.hidden);
}

}  // namespace

bool needs_attention(const ComparisonResult& result) {
  return !result.passed() || (result.acceptance && !result.acceptance->hidden.empty());
}

void add_brief_analysis(Page& page, const ComparisonResult& result) {
  const Comparison& comparison = result.comparison;
  const bool passed = result.passed();
  std::vector<std::string> details;
  for (const Pattern& pattern : comparison.patterns) details.emplace_back(name(pattern.kind));
  const std::string text =
      fmt::format("{}; {}", headline(comparison),
                  joined({result.acceptance ? standing_of(*result.acceptance) : "", joined(details, ", "),
                          fmt::format("max error {:.3g}", comparison.max_abs),
                          result.location ? "at " + page.place(*result.location) : ""},
                         "; "));
  const std::string tag = passed ? "match" : "mismatch";
  page.hanging(page.paint(passed ? Ink::green : Ink::red, tag) + ": ", std::string(tag.size() + 2, ' '), tag.size() + 2,
               text, Ink::plain);
  if (result.acceptance && !needs_attention(result)) add_acceptance(page, *result.acceptance);
}

void add_analysis(Page& page, const ComparisonResult& result) {
  const Comparison& comparison = result.comparison;
  if (!needs_attention(result)) return add_brief_analysis(page, result);
  page.heading("mismatch", result.passed() ? Ink::yellow : Ink::red, headline(comparison));
  if (result.acceptance) add_acceptance(page, *result.acceptance);
  if (result.location) page.line("  " + page.place(*result.location));
  page.field("tensor", joined({to_string(comparison.shape), types_of(comparison), tolerance_of(comparison)}, ", "));
  page.field("golden", result.golden_source);
  page.field("error", statistics_of(comparison));
  add_elements(page, comparison);
  page.field("values", specials_of(comparison));
  for (std::size_t i = 0; i < comparison.patterns.size(); ++i) {
    const Pattern& pattern = comparison.patterns[i];
    page.item("pattern", i, fmt::format("{}: ", name(pattern.kind)), pattern.description);
  }
  if (comparison.map && comparison.count > 1) add_map(page, comparison);
  add_explanations(page, result);
}

}  // namespace tileprobe
