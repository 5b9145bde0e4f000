#include "compare/patterns/patterns.h"

#include <algorithm>

#include <fmt/core.h>

#include "compare/patterns/move.h"
#include "compare/patterns/noise.h"
#include "compare/patterns/period.h"
#include "compare/patterns/range.h"
#include "compare/patterns/values.h"
#include "compare/sampling.h"
#include "compare/wording.h"

namespace tileprobe {
namespace {

// What the wrong values are, and where they lie.
struct Picture {
  std::vector<Explanation> values;
  std::vector<Pattern> places;

  [[nodiscard]] bool everywhere() const { return std::ranges::any_of(values, &Explanation::everywhere); }
  [[nodiscard]] bool is_placed() const { return everywhere() || !places.empty(); }
};

std::vector<Explanation> explain_values(const Survey& survey) {
  std::vector<Explanation> found;
  if (auto zeros = find_zeros(survey)) found.push_back(*zeros);
  if (survey.probes.empty() || (!found.empty() && !found.front().weak)) return found;
  for (const auto find : {find_scale, find_transpose, find_shift}) {
    if (auto explanation = find(survey)) {
      found.insert(found.begin(), *explanation);
      break;
    }
  }
  return found;
}

std::vector<Pattern> explain_places(const Survey& survey) {
  const std::optional<WrongRange> range = find_range(survey);
  if (range && range->solid) return range->patterns;
  std::vector<Pattern> found;
  for (const auto find : {find_row_tail, find_period}) {
    if (auto pattern = find(survey)) found.push_back(*pattern);
  }
  return found.empty() && range ? range->patterns : found;
}

Picture picture_of(const Survey& survey) {
  Picture picture{.values = explain_values(survey)};
  if (!picture.everywhere()) picture.places = explain_places(survey);
  return picture;
}

Pattern scattered(const Survey& survey) {
  const WrongSet& wrong = survey.wrong;
  std::string description = fmt::format("{} with no regular spacing", counted(wrong.runs(), "run"));
  if (wrong.count() == 1) description = "a single element";
  if (wrong.count() > 1 && wrong.runs() == 1)
    description = fmt::format("{} side by side", counted(wrong.count(), "element"));
  if (wrong.count() > 1 && share_of(wrong.count(), wrong.size()) > 0.9) description = "wrong throughout";
  return {.kind = PatternKind::scattered, .description = description};
}

// A relation to the golden tells most. Then come a period or a tail, which point at the tiling; then zeros, which any
// lost store leaves; and last a block, which says only where.
std::vector<Pattern> ranked(const Survey& survey, const Picture& picture) {
  std::vector<Pattern> patterns;
  const auto add_values = [&](auto chosen) {
    for (const Explanation& value : picture.values) {
      if (chosen(value.pattern.kind == PatternKind::zeros, value.weak)) patterns.push_back(value.pattern);
    }
  };
  const auto block = std::ranges::find_if(picture.places, [&](const Pattern& place) {
    return place.kind == PatternKind::block || (!place.per_row && 4 * (place.end - place.begin) > survey.wrong.size());
  });
  add_values([](bool zeros, bool weak) { return !zeros && !weak; });
  patterns.insert(patterns.end(), picture.places.begin(), block);
  add_values([](bool zeros, bool /*weak*/) { return zeros; });
  patterns.insert(patterns.end(), block, picture.places.end());
  add_values([](bool zeros, bool weak) { return !zeros && weak; });
  const bool all_nonfinite = survey.wrong.total().wrong_nonfinite == survey.wrong.size();
  if (!picture.is_placed() && !all_nonfinite) patterns.push_back(scattered(survey));
  return patterns;
}

// Saves a second pass where the statistics already show that nothing exceeds the ceiling.
bool may_exceed(const Tally& total, const Tolerance& ceiling) {
  const bool small_in_proportion = total.max_rel <= ceiling.rtol && total.golden_values.zeros == 0;
  return total.wrong_nonfinite > 0 || (total.max_abs > ceiling.atol && !small_in_proportion);
}

// The patterns of the errors that stand out from the noise; nothing if none do.
std::optional<std::pair<Picture, std::vector<Pattern>>> through(const Noise& noise, const Survey& survey) {
  if (!may_exceed(survey.wrong.total(), noise.ceiling)) return std::nullopt;
  const WrongSet gross({survey.pair.actual, survey.pair.golden, noise.ceiling});
  if (gross.count() == 0) return std::nullopt;
  const Survey gross_survey(gross);
  const bool only_far_end_of_noise =
      gross.total().wrong_nonfinite == 0 && std::ranges::all_of(gross_survey.probes, [&](const Probe& probe) {
        return survey.relative_error(probe) <= 4 * noise.level;
      });
  const Picture picture = picture_of(gross_survey);
  if (only_far_end_of_noise && !picture.is_placed()) return std::nullopt;
  return std::pair(picture, ranked(gross_survey, picture));
}

std::vector<Pattern> finite_patterns(const Survey& survey) {
  const Picture picture = picture_of(survey);
  std::vector<Pattern> plain = ranked(survey, picture);
  const std::optional<Noise> noise = find_noise(survey);
  if (!noise || (picture.is_placed() && !picture.values.empty())) return plain;

  const bool credible = noise->distinct && (noise->own_type || noise->common || noise->widespread);
  const bool placed = picture.is_placed() && !(noise->distinct && noise->widespread);
  if (placed && !noise->own_type) return plain;
  if (auto gross = through(*noise, survey)) {
    auto& [gross_picture, patterns] = *gross;
    if (!gross_picture.is_placed() && (placed || !credible)) return plain;
    if (credible) patterns.push_back(noise->pattern);
    return patterns;
  }
  if (!credible || !picture.values.empty()) return plain;
  if (!placed && is_float(survey.dtype)) return {noise->pattern};
  plain.insert(placed ? plain.end() : plain.begin(), noise->pattern);
  return plain;
}

}  // namespace

std::vector<Pattern> find_patterns(const WrongSet& wrong) {
  std::vector<Pattern> patterns = finite_patterns(Survey(wrong));
  if (const auto nonfinite = find_nonfinite(wrong)) {
    const bool most = 2 * wrong.total().wrong_nonfinite >= wrong.count();
    const auto vague = std::ranges::find_if(patterns, [](const Pattern& pattern) {
      return pattern.kind == PatternKind::rounding || pattern.kind == PatternKind::scattered;
    });
    patterns.insert(most ? patterns.begin() : vague, *nonfinite);
  }
  return patterns;
}

}  // namespace tileprobe
