#include "compare/patterns/period.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "compare/patterns/stripes.h"
#include "compare/sampling.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kEveryPeriodUpTo = 4096;
constexpr std::int64_t kFewestRepeats = 4;  // With fewer, only the edges of stripes can tell a period from luck.
constexpr std::size_t kScreeningTrials = 64;
constexpr std::size_t kTrials = 1024;
constexpr std::size_t kFinalists = 24;
constexpr double kLeastStrength = 0.2;  // Chance matches weaken a pattern: behind a ReLU, to a third.

// Under a true period, an element that is a whole number of periods from a wrong one is likely wrong too. If most
// elements are wrong, the same is asked of the right ones.
class Recurrence {
 public:
  explicit Recurrence(const Survey& survey)
      : survey_(survey),
        extent_(survey.end - survey.begin),
        of_wrong_(2 * survey.wrong.count() <= extent_),
        chance_(share_of(of_wrong_ ? survey.wrong.count() : extent_ - survey.wrong.count(), extent_)),
        places_(of_wrong_ ? survey.places : survey.wrong.sample(survey.begin, survey.end, kTrials, false)) {
    for (std::size_t i = 0; i < places_.size(); ++i) std::swap(places_[i], places_[scramble(i) % (i + 1)]);
    for (std::size_t i = 0; i < kTrials && !places_.empty(); ++i)
      trials_[i] = {places_[i % places_.size()], scramble(~i) >> 32};
    clumps_ = count_clumps();
  }

  [[nodiscard]] bool possible() const { return !places_.empty(); }

  // From about 0, for a period that means nothing, to 1 for a perfect one.
  [[nodiscard]] double strength(std::int64_t period, std::size_t trials = kTrials) const {
    const std::int64_t repeats = extent_ / period;
    const auto choices = static_cast<std::uint64_t>(std::clamp<std::int64_t>(repeats - 1, 1, UINT32_MAX));
    std::int64_t hits = 0;
    for (std::size_t i = 0; i < trials; ++i) {
      std::int64_t other = trials_[i].place + period * static_cast<std::int64_t>(1 + (trials_[i].dice * choices >> 32));
      if (other >= survey_.end) other -= std::max<std::int64_t>(repeats, 2) * period;
      hits += is_alike(other);
    }
    return above_chance(share_of(hits, static_cast<std::int64_t>(trials)));
  }

  // By how much a strength may be off, given how few clumps it may rest on.
  [[nodiscard]] double doubt(double strength) const {
    const double rate = rate_of(strength);
    return 0.03 + 4 * std::sqrt(rate * (1 - rate) / static_cast<double>(clumps_)) / (1 - chance_);
  }

  [[nodiscard]] bool is_significant(std::int64_t period, double strength) const {
    // The first repeat sets the pattern, and only the others test it.
    const double trials = static_cast<double>(clumps_) * (1 - share_of(period, extent_ + period / 2));
    return strength >= kLeastStrength &&
           surprise(trials, rate_of(strength), chance_) >= std::log(static_cast<double>(extent_)) + 5;
  }

 private:
  struct Trial {
    std::int64_t place;
    std::uint64_t dice;
  };

  [[nodiscard]] double above_chance(double rate) const { return (rate - chance_) / (1 - chance_); }
  [[nodiscard]] double rate_of(double strength) const {
    return std::clamp(chance_ + strength * (1 - chance_), 0.0, 1.0);
  }

  [[nodiscard]] bool is_alike(std::int64_t flat) const {
    return flat >= survey_.begin && flat < survey_.end && survey_.wrong.contains(flat) == of_wrong_;
  }

  // Neighbours in one wrong block are one piece of evidence, not many.
  [[nodiscard]] std::int64_t count_clumps() const {
    std::int64_t size = 1;
    const auto alike_beyond = [&](std::int64_t place) {
      return is_alike(place + size + static_cast<std::int64_t>(scramble(place) % size));
    };
    while (above_chance(share_of(std::ranges::count_if(places_, alike_beyond), std::ssize(places_))) > 0.1) size *= 2;
    std::vector<std::int64_t> sorted = places_;
    std::ranges::sort(sorted);
    const auto repeats =
        std::ranges::unique(sorted, [&](std::int64_t first, std::int64_t next) { return next - first < size; });
    return repeats.begin() - sorted.begin();
  }

  const Survey& survey_;
  std::int64_t extent_;
  bool of_wrong_;
  double chance_;
  std::vector<std::int64_t> places_;
  std::array<Trial, kTrials> trials_{};
  std::int64_t clumps_ = 0;
};

// Every short period; of the long ones, those that the stripes, the shape or a round tile size suggest.
std::vector<std::int64_t> candidates_of(const Survey& survey, const Stripes& stripes) {
  std::vector<std::int64_t> periods = divisors_of(survey.wrong.size());
  periods.insert(periods.end(), stripes.spacings.begin(), stripes.spacings.end());
  for (std::int64_t period = 2; period <= kEveryPeriodUpTo; ++period) periods.push_back(period);
  for (std::int64_t period = 256; period <= 1 << 16; period += 256) periods.push_back(period);
  std::erase_if(periods, [&](std::int64_t period) {
    return period < 2 || (kFewestRepeats - 1) * period >= survey.end - survey.begin;
  });
  std::ranges::sort(periods);
  periods.erase(std::ranges::unique(periods).begin(), periods.end());
  return periods;
}

// The `count` strongest, and of equals the shortest.
std::vector<std::int64_t> strongest(const Recurrence& recurrence, const std::vector<std::int64_t>& periods,
                                    std::size_t trials, std::size_t count) {
  std::vector<std::pair<double, std::int64_t>> ranked;
  for (const std::int64_t period : periods) ranked.emplace_back(-recurrence.strength(period, trials), period);
  std::ranges::sort(ranked);
  std::vector<std::int64_t> best;
  for (std::size_t i = 0; i < std::min(count, ranked.size()); ++i) best.push_back(ranked[i].second);
  return best;
}

std::optional<std::int64_t> search(const Recurrence& recurrence, const std::vector<std::int64_t>& candidates) {
  if (candidates.empty()) return std::nullopt;
  const auto finalists = strongest(recurrence, candidates, kScreeningTrials, kFinalists);
  const std::int64_t best = strongest(recurrence, finalists, kTrials, 1).front();
  const double best_strength = recurrence.strength(best);
  // Any multiple of a period is one too.
  for (const std::int64_t period : divisors_of(best)) {
    const double strength = recurrence.strength(period);
    const bool as_good = period > 1 && strength >= best_strength - recurrence.doubt(best_strength);
    if (as_good && recurrence.is_significant(period, strength)) return period;
  }
  return std::nullopt;
}

// The part of a period that holds the wrong elements, unless that is most of it.
std::string where_in(const Survey& survey, std::int64_t period) {
  std::vector<std::int64_t> phases;
  for (const std::int64_t flat : survey.places) phases.push_back(flat % period);
  const auto [first, last] = std::ranges::minmax(phases);
  if (last - first + 1 > period * 7 / 8) return "";
  if (first == last) return fmt::format(", at position {} of each", first);
  return fmt::format(", {} positions {} to {} of each", last - first < 64 ? "within" : "in about", first, last);
}

}  // namespace

std::optional<Pattern> find_period(const Survey& survey) {
  const Recurrence recurrence(survey);
  if (!recurrence.possible()) return std::nullopt;
  const Stripes stripes = find_stripes(survey);
  std::optional<std::int64_t> period = search(recurrence, candidates_of(survey, stripes));
  // Edges are more exact, but blind to what lies between them.
  if (stripes.period && period) {
    const double strength = recurrence.strength(*period);
    const double margin = *period % *stripes.period == 0 ? recurrence.doubt(strength) : 0.2;
    if (strength < recurrence.strength(*stripes.period) + margin) period = stripes.period;
  }
  if (!period) period = stripes.period;
  if (!period) return std::nullopt;
  return Pattern{
      .kind = PatternKind::periodic,
      .period = *period,
      .description = fmt::format("the errors repeat every {} elements{}", *period, where_in(survey, *period))};
}

}  // namespace tileprobe
