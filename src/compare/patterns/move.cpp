#include "compare/patterns/move.h"

#include <algorithm>
#include <span>

#include "compare/sampling.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kLuckTrials = 2048;
constexpr double kClosest = 1e-3;  // Even an exact match is worth no more than this, as 16-bit types have few values.

double miss_of(const Probe& probe, double predicted) {
  const double miss = std::abs(probe.actual - predicted) / probe.error();
  return miss < 1 ? miss : 1;  // A NaN too.
}

// How often a value that was not meant for a probe comes as close to it.
double luck_of(std::span<const Probe> probes, std::span<const double> values, double closeness) {
  std::int64_t hits = 0;
  std::int64_t trials = 0;
  for (std::int64_t trial = 0; trial < kLuckTrials; ++trial) {
    const std::size_t probe = trial % probes.size();
    const std::size_t value = scramble(trial) % values.size();
    if (probe == value) continue;
    trials += 1;
    hits += miss_of(probes[probe], values[value]) <= closeness;
  }
  return share_of(hits, trials);
}

}  // namespace

double cost_of(const Survey& survey, const Prediction& move, std::size_t count) {
  const auto probes = std::span(survey.probes).first(std::min(count, survey.probes.size()));
  double total = 0;
  for (const Probe& probe : probes) {
    const std::optional<double> predicted = move(probe);
    total += predicted ? miss_of(probe, *predicted) : 1;
  }
  return total / static_cast<double>(probes.size());
}

bool is_convincing(const Survey& survey, const Prediction& move, double least_share, std::int64_t candidates) {
  std::vector<Probe> tested;
  std::vector<double> predictions;
  std::vector<double> misses;
  for (const Probe& probe : survey.probes) {
    const std::optional<double> predicted = move(probe);
    if (!predicted) continue;
    tested.push_back(probe);
    predictions.push_back(*predicted);
    if (survey.explains(probe, *predicted)) misses.push_back(miss_of(probe, *predicted));
  }
  if (misses.size() < 4 || 10 * tested.size() < survey.probes.size()) return false;

  const double closeness = std::max(quantile(misses, 0.9), kClosest);
  const auto hits = std::ranges::count_if(misses, [&](double miss) { return miss <= closeness; });
  std::vector<double> goldens;
  for (const Probe& probe : survey.background) goldens.push_back(probe.golden);
  const double luck = std::max(
      {closeness, luck_of(tested, predictions, closeness), goldens.empty() ? 0 : luck_of(tested, goldens, closeness)});
  return share_of(std::ssize(misses), std::ssize(tested)) >= luck + least_share * (1 - luck) &&
         surprise(static_cast<double>(tested.size()), share_of(hits, std::ssize(tested)), luck) >=
             std::log(static_cast<double>(candidates)) + 5;
}

}  // namespace tileprobe
