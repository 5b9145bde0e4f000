#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "compare/compare.h"
#include "compare/wording.h"

namespace tileprobe {
namespace {

// In the order of PatternKind.
constexpr auto kPatternNames = std::to_array<std::string_view>(
    {"zeros", "nonfinite", "periodic", "tail", "block", "shifted", "scaled", "transposed", "rounding", "scattered"});
static_assert(kPatternNames.size() == static_cast<std::size_t>(PatternKind::scattered) + 1);

}  // namespace

std::string_view name(PatternKind kind) { return kPatternNames.at(static_cast<std::size_t>(kind)); }

std::optional<PatternKind> parse_pattern_kind(std::string_view text) {
  const auto* found = std::ranges::find(kPatternNames, text);
  if (found == kPatternNames.end()) return std::nullopt;
  return static_cast<PatternKind>(found - kPatternNames.begin());
}

std::int64_t ErrorMap::cell_size(std::int64_t row, std::int64_t column, std::int64_t count) const {
  const auto width_within = [&](std::int64_t length) {
    return std::clamp<std::int64_t>(length - column * cell_width, 0, cell_width);
  };
  const std::int64_t elements =
      std::clamp<std::int64_t>(count - row * cell_height * line_length, 0, cell_height * line_length);
  return elements / line_length * width_within(line_length) + width_within(elements % line_length);
}

const Pattern* Comparison::find(PatternKind kind) const {
  const auto found = std::ranges::find(patterns, kind, &Pattern::kind);
  return found == patterns.end() ? nullptr : &*found;
}

std::string headline(const Comparison& comparison) {
  const auto [count, wrong] = std::pair(comparison.count, comparison.mismatches);
  const std::string of_name = comparison.name.empty() ? "" : fmt::format(" of `{}`", comparison.name);
  if (count == 0) return fmt::format("there are no elements{} to compare", of_name);
  if (count == 1) return fmt::format("the one element{} {}", of_name, wrong == 0 ? "matches" : "differs");
  if (wrong == 0) return fmt::format("all {} elements{} match", count, of_name);
  return fmt::format("{} of {} elements{} {} ({})", wrong, count, of_name, wrong == 1 ? "differs" : "differ",
                     percent(wrong, count));
}

}  // namespace tileprobe
