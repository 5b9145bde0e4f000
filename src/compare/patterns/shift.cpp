#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "compare/patterns/locate.h"
#include "compare/patterns/move.h"
#include "compare/patterns/values.h"
#include "compare/sampling.h"
#include "compare/stream.h"
#include "compare/wording.h"

namespace tileprobe {
namespace {

constexpr std::size_t kRankingProbes = 128;

bool comes_from_outside(const Survey& survey, std::int64_t flat, std::int64_t shift) {
  return flat - shift < 0 || flat - shift >= survey.wrong.size();
}

// What enters from beyond the tensor's ends may be anything. If it is what left at the other end, that counts.
Prediction move_by(const Survey& survey, std::int64_t shift) {
  return [&survey, shift](const Probe& probe) -> std::optional<double> {
    const std::int64_t size = survey.wrong.size();
    const double value = peek(survey.pair.golden, ((probe.flat - shift) % size + size) % size);
    if (comes_from_outside(survey, probe.flat, shift) && !survey.explains(probe, value)) return std::nullopt;
    return value;
  };
}

std::int64_t best_of(const Survey& survey, const std::vector<std::int64_t>& shifts) {
  const auto rank = [&](std::int64_t shift) {
    return std::pair(cost_of(survey, move_by(survey, shift), kRankingProbes), std::abs(shift));
  };
  std::int64_t best = shifts.front();
  auto best_rank = rank(best);
  const auto improves = [&](std::int64_t shift) {
    const auto shift_rank = rank(shift);
    if (shift == 0 || shift_rank >= best_rank) return false;
    best = shift;
    best_rank = shift_rank;
    return true;
  };
  for (const std::int64_t shift : shifts) improves(shift);
  // In smooth, noisy data a short stretch fits a little beside its place.
  for (std::int64_t step = 256; step > 0; step /= 2) {
    if (!improves(best + step)) improves(best - step);
  }
  return best;
}

// A rotation by most of the length is a short one the other way.
std::int64_t shorter_way(const Survey& survey, std::int64_t shift) {
  const Prediction move = move_by(survey, shift);
  std::int64_t balance = 0;
  for (const Probe& probe : survey.probes) {
    const std::optional<double> predicted = move(probe);
    if (predicted && survey.explains(probe, *predicted))
      balance += comes_from_outside(survey, probe.flat, shift) ? 1 : -1;
  }
  return balance <= 0 ? shift : shift - (shift > 0 ? 1 : -1) * survey.wrong.size();
}

// Values from far away have nothing to do with the ones that they replace.
bool follows_the_golden(const Survey& survey) {
  std::int64_t agreement = 0;
  for (std::size_t i = 1; i < survey.probes.size(); ++i) {
    const auto& [one, other] = std::tie(survey.probes[i - 1], survey.probes[i]);
    const double product = (one.actual - other.actual) * (one.golden - other.golden);
    agreement += (product > 0) - (product < 0);
  }
  return survey.probes.size() >= 64 && share_of(agreement, std::ssize(survey.probes)) > 0.4;
}

std::optional<Explanation> explain(const Survey& survey, const std::vector<std::int64_t>& shifts) {
  if (shifts.empty()) return std::nullopt;
  const std::int64_t shift = shorter_way(survey, best_of(survey, shifts));
  const Prediction move = move_by(survey, shift);

  // In smooth data a rounding error often lands on a neighbour's value.
  std::vector<double> errors;
  for (const Probe& probe : survey.probes) errors.push_back(survey.relative_error(probe));
  const double least_share = quantile(errors, 0.5) < 0.03 ? 0.85 : 0.4;
  if (!is_convincing(survey, move, least_share, 2 * survey.wrong.size())) return std::nullopt;

  // On a ramp, an offset in value is one in place too. Only an exact copy of a whole stretch is named as a shift then.
  const bool ambiguous = is_constant_offset(survey);
  if (ambiguous && (survey.wrong.runs() > 1 || cost_of(survey, move, survey.probes.size()) > 0)) return std::nullopt;

  const bool everywhere = survey.holds_everywhere(move);
  const std::string description = fmt::format(
      "{} {} too {}: actual[i] is golden[i {} {}]", everywhere ? "the output lies" : "the wrong elements lie",
      counted(std::abs(shift), "place"), shift > 0 ? "late" : "early", shift > 0 ? '-' : '+', std::abs(shift));
  return Explanation{{.kind = PatternKind::shifted, .shift = shift, .description = description}, everywhere, ambiguous};
}

}  // namespace

std::optional<Explanation> find_shift(const Survey& survey) {
  if (auto near = explain(survey, locate_near(survey))) return near;
  if (follows_the_golden(survey)) return std::nullopt;
  return explain(survey, locate_far(survey));
}

}  // namespace tileprobe
