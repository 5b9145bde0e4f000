#include "compare/patterns/noise.h"

#include <algorithm>

#include <fmt/core.h>

#include "compare/sampling.h"
#include "numeric/cast.h"

namespace tileprobe {
namespace {

constexpr double kLeastShare = 0.02;  // Fewer than this are strays, which the other patterns allow for.

// A few steps. Long sums are made in the wide types, which gather more of them.
double level_of(DType dtype) { return std::min((bits(dtype) > 16 ? 64 : 4) * epsilon(dtype), 0.26); }

std::vector<Probe> within(const Survey& survey, std::vector<Probe> probes, double level) {
  std::erase_if(probes, [&](const Probe& probe) { return !(survey.relative_error(probe) <= level); });
  return probes;
}

double error_quantile(const Survey& survey, const std::vector<Probe>& probes, double share) {
  std::vector<double> errors;
  for (const Probe& probe : probes) errors.push_back(survey.relative_error(probe));
  return quantile(std::move(errors), share);
}

// Rounding errors vary from element to element, and a small bias does not.
bool varies(const std::vector<Probe>& probes) {
  std::vector<double> errors;
  for (const Probe& probe : probes) errors.push_back(probe.actual - probe.golden);
  return quantile(errors, 0.9) - quantile(errors, 0.1) > 0.5 * std::abs(quantile(errors, 0.5));
}

// The actual elements are the golden ones, rounded once. Those that the type holds exactly then stay right, in any
// pattern that the golden's values make.
bool is_rounded_golden(const std::vector<Probe>& probes, DType precision) {
  const auto rounded = std::ranges::count_if(probes, [&](const Probe& probe) {
    std::uint64_t code = 0;
    store(precision, &code, 0, probe.golden);
    return load(precision, &code) == probe.actual;
  });
  return share_of(rounded, std::ssize(probes)) >= 0.9;
}

void measure_spread(const Survey& survey, const std::vector<Probe>& small, Noise& noise) {
  std::vector<Probe> right = within(survey, survey.background, noise.level);
  std::erase_if(right, [](const Probe& probe) { return probe.golden == 0; });
  const auto all = std::ssize(right);
  std::erase_if(right, [&](const Probe& probe) { return survey.wrong.contains(probe.flat); });
  const double wrong_share = share_of(all - std::ssize(right), all);
  noise.common = wrong_share >= 0.25;
  noise.widespread =
      wrong_share >= 0.97 || 8 * error_quantile(survey, right, 0.75) >= error_quantile(survey, small, 0.5);
}

std::string describe(const Survey& survey, DType precision, double error) {
  if (precision == survey.dtype) {
    const double steps = std::ceil(error / epsilon(precision));
    return fmt::format("errors of about {} of {}", steps > 1 ? fmt::format("{} steps", steps) : "one step",
                       name(precision));
  }
  return fmt::format("relative errors of up to about {:.1g}: too large for {}, and within the rounding of {}", error,
                     name(survey.dtype), name(precision));
}

std::optional<Noise> noise_of(const Survey& survey, DType precision) {
  const double level = level_of(precision);
  const std::vector<Probe> small = within(survey, survey.probes, level);
  const bool own_type = precision == survey.dtype;
  if (share_of(std::ssize(small), std::ssize(survey.places)) < kLeastShare || !(own_type || varies(small)))
    return std::nullopt;

  const double usual = error_quantile(survey, small, 0.9);
  const std::size_t just_above = within(survey, survey.probes, 4 * level).size() - small.size();
  Noise noise{
      .level = std::max(level, std::min(3 * usual, 0.3)),
      .own_type = own_type,
      .distinct = 4 * just_above <= small.size() && (small.size() >= 8 || 2 * small.size() > survey.places.size())};
  noise.ceiling = survey.pair.tolerance;
  noise.ceiling.rtol = std::max(noise.ceiling.rtol, noise.level);
  noise.ceiling.atol = std::max(noise.ceiling.atol, noise.level * survey.typical);
  measure_spread(survey, small, noise);
  // One rounding to bf16 is as large as a few to fp16.
  if (!own_type && precision == DType::f16 && usual > 1.5 * epsilon(DType::f16)) precision = DType::bf16;
  noise.widespread = noise.widespread || is_rounded_golden(small, precision) || is_rounded_golden(small, DType::bf16);
  noise.pattern = {
      .kind = PatternKind::rounding, .precision = precision, .description = describe(survey, precision, usual)};
  return noise;
}

// Quantised values that were rounded the other way.
std::optional<Noise> integer_noise(const Survey& survey) {
  if (survey.typical < 4 || survey.wrong.count() < 8 || survey.wrong.total().max_abs > 1) return std::nullopt;
  if (survey.wrong.count() == survey.wrong.size()) return std::nullopt;
  return Noise{.pattern = {.kind = PatternKind::rounding,
                           .precision = survey.dtype,
                           .description = "the wrong elements are off by one"},
               .ceiling = {.atol = 1},
               .distinct = true,
               .common = true};
}

}  // namespace

std::optional<Noise> find_noise(const Survey& survey) {
  if (!is_float(survey.dtype)) return integer_noise(survey);
  std::optional<Noise> own = noise_of(survey, survey.dtype);
  if (own && own->distinct) return own;
  for (const DType narrower : {DType::f32, DType::f16, DType::bf16}) {
    if (epsilon(narrower) <= epsilon(survey.dtype)) continue;
    if (auto noise = noise_of(survey, narrower); noise && noise->distinct) return noise;
  }
  return own;
}

}  // namespace tileprobe
