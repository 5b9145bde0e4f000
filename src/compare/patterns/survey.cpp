#include "compare/patterns/survey.h"

#include <algorithm>

#include "compare/sampling.h"
#include "compare/stream.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kSampleSize = 1024;

std::vector<Probe> finite_probes(const TensorPair& pair, const std::vector<std::int64_t>& places) {
  std::vector<Probe> probes;
  for (const std::int64_t flat : places) {
    const Probe probe{flat, peek(pair.actual, flat), peek(pair.golden, flat)};
    if (!std::isfinite(probe.error())) continue;
    probes.push_back(probe);
    std::swap(probes.back(), probes[scramble(flat) % probes.size()]);
  }
  return probes;
}

}  // namespace

Survey::Survey(const WrongSet& wrong_set)
    : wrong(wrong_set),
      pair(wrong.pair()),
      begin(wrong.next(0)),
      end(wrong.previous(wrong.size()) + 1),
      dtype(coarser(pair.actual.dtype, pair.golden.dtype)),
      places(wrong.sample(0, wrong.size(), kSampleSize)),
      probes(finite_probes(pair, places)),
      background(finite_probes(pair, spread_over(0, wrong.size(), kSampleSize))) {
  // Integers above 2^53 may differ although their doubles do not.
  std::erase_if(probes, [](const Probe& probe) { return probe.error() == 0; });
  std::vector<double> sizes;
  for (const Probe& probe : background) {
    if (probe.golden != 0) sizes.push_back(std::abs(probe.golden));
  }
  typical = 1.5 * quantile(sizes, 0.5);  // The root mean square of normal data, which a few huge values do not move.
}

double Survey::relative_error(const Probe& probe) const {
  return probe.error() == 0 ? 0 : probe.error() / std::max(std::abs(probe.golden), typical);
}

double Survey::slack(double value) const {
  const double rounding = is_float(dtype) ? 2 * epsilon(dtype) : 0;
  return pair.tolerance.atol + (pair.tolerance.rtol + rounding) * std::abs(value);
}

double Survey::reach(const Probe& probe) const {
  return std::clamp(slack(probe.actual), 0.1 * probe.error(), 0.5 * probe.error());
}

bool Survey::explains(const Probe& probe, double predicted) const {
  return std::abs(probe.actual - predicted) <= reach(probe);
}

bool Survey::holds_everywhere(const Prediction& predict) const {
  std::int64_t visible = 0;
  std::int64_t seen = 0;
  for (const Probe& probe : background) {
    const std::optional<double> predicted = predict(probe);
    if (!predicted || !(std::abs(*predicted - probe.golden) > 1.25 * slack(probe.golden))) continue;
    visible += 1;
    seen += wrong.contains(probe.flat);
  }
  // With nothing clearly visible the error is at the edge of the tolerance, and the golden decides where it shows.
  return visible == 0 ? wrong.count() > wrong.size() / 8 : seen == visible;
}

bool Survey::is_blind(std::int64_t flat) const {
  return !wrong.contains(flat) && std::abs(peek(pair.golden, flat)) <= pair.tolerance.atol;
}

}  // namespace tileprobe
