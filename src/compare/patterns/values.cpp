#include "compare/patterns/values.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "compare/sampling.h"
#include "compare/wording.h"

namespace tileprobe {
namespace {

double median_of(std::span<const Probe> probes, double (*measure)(const Probe&)) {
  std::vector<double> values;
  for (const Probe& probe : probes) values.push_back(measure(probe));
  return quantile(std::move(values), 0.5);
}

double offset_of(const Probe& probe) { return probe.actual - probe.golden; }

// How far the line `factor * golden + offset` misses the actual elements, in all.
double misfit(std::span<const Probe> probes, double factor, double offset) {
  double total = 0;
  for (const Probe& probe : probes) total += std::abs(probe.actual - (factor * probe.golden + offset));
  return total;
}

// From the larger half of the elements, whose ratios noise disturbs least.
double likely_factor(std::vector<Probe> probes) {
  const double middle = median_of(probes, [](const Probe& probe) { return std::abs(probe.golden); });
  std::erase_if(probes, [&](const Probe& probe) { return probe.golden == 0 || std::abs(probe.golden) < middle; });
  return median_of(probes, [](const Probe& probe) { return probe.actual / probe.golden; });
}

}  // namespace

std::optional<Pattern> find_nonfinite(const WrongSet& wrong) {
  const Tally& total = wrong.total();
  if (total.wrong_nonfinite == 0) return std::nullopt;
  const auto count = [](const SpecialValues& values) { return values.nans + values.infinities; };
  const char* side = count(total.actual_values) == 0   ? " in the golden"
                     : count(total.golden_values) == 0 ? ""
                                                       : " on one side or both";
  const bool nans = total.actual_values.nans + total.golden_values.nans > 0;
  const bool infinities = total.actual_values.infinities + total.golden_values.infinities > 0;
  const char* what = nans && infinities ? "NaN or infinite" : nans ? "NaN" : "infinite";
  const std::string which = total.wrong_nonfinite == total.wrong
                                ? "every wrong element is"
                                : fmt::format("{} of the wrong elements {}", total.wrong_nonfinite,
                                              total.wrong_nonfinite == 1 ? "is" : "are");
  return Pattern{.kind = PatternKind::nonfinite, .description = fmt::format("{} {}{}", which, what, side)};
}

std::optional<Explanation> find_zeros(const Survey& survey) {
  const auto zeros = std::ranges::count(survey.probes, 0.0, &Probe::actual);
  const auto sampled = std::ssize(survey.places);
  if (share_of(zeros, sampled) < 0.75) return std::nullopt;
  const bool all_zero = survey.wrong.total().actual_values.zeros == survey.wrong.size();
  const std::string description = all_zero           ? "the whole output is zero"
                                  : zeros == sampled ? "the wrong elements are zero"
                                                     : percent(zeros, sampled) + " of the wrong elements are zero";
  return Explanation{.pattern = {.kind = PatternKind::zeros, .description = description},
                     .everywhere = all_zero,
                     .weak = share_of(zeros, sampled) < 0.95};
}

std::optional<Explanation> find_scale(const Survey& survey) {
  const bool all_wrong = survey.wrong.count() == survey.wrong.size();
  if (survey.probes.size() < (all_wrong ? 2 : 4)) return std::nullopt;
  const double factor = likely_factor(survey.probes);
  const double rounding = is_float(survey.dtype) ? std::min(3 * epsilon(survey.dtype), 0.3) : 0;
  if (factor == 0 || !std::isfinite(factor) || std::abs(factor - 1) <= rounding) return std::nullopt;

  // Under a small factor, removing most of the error is not enough: zero would do that.
  const double least_step = is_float(survey.dtype) ? smallest(survey.dtype) : 1;
  std::vector<Probe> explained = survey.probes;
  std::erase_if(explained, [&](const Probe& probe) {
    const double predicted = factor * probe.golden;
    return !survey.explains(probe, predicted) ||
           std::abs(probe.actual - predicted) > (0.1 + rounding) * std::abs(predicted) + least_step;
  });
  if (share_of(std::ssize(explained), std::ssize(survey.probes)) < 0.85) return std::nullopt;

  // Where the golden hardly varies, an offset or a constant fits as well as a factor.
  const bool everywhere = survey.holds_everywhere([&](const Probe& probe) { return factor * probe.golden; });
  const double rival =
      std::min(misfit(explained, 1, median_of(explained, offset_of)),
               misfit(explained, 0, median_of(explained, [](const Probe& probe) { return probe.actual; })));
  const double own = misfit(explained, factor, 0);
  const bool tied = rival == 0 && own <= 1e-12 * misfit(explained, 0, 0);
  if (tied ? !everywhere : own >= 0.5 * rival) return std::nullopt;

  const std::string description =
      fmt::format("{} {:.5g} times the golden", everywhere ? "the output is" : "the wrong elements are", factor);
  return Explanation{{.kind = PatternKind::scaled, .factor = factor, .description = description}, everywhere};
}

bool is_constant_offset(const Survey& survey) {
  const double offset = median_of(survey.probes, offset_of);
  return std::ranges::all_of(survey.probes,
                             [&](const Probe& probe) { return survey.explains(probe, probe.golden + offset); });
}

}  // namespace tileprobe
