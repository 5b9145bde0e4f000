#include "compare/patterns/stripes.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compare/sampling.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kMostGaps = 1 << 14;
constexpr std::size_t kMostSpacings = 32;

struct Gap {
  std::int64_t begin;
  std::int64_t end;

  [[nodiscard]] std::int64_t length() const { return end - begin; }
};

// Among very many runs, only gaps that hold a whole word are looked at.
std::int64_t end_of_stripe(const Survey& survey, std::int64_t from) {
  const WrongSet& wrong = survey.wrong;
  if (wrong.runs() <= kMostGaps) return wrong.next(from, /*wrong=*/false);
  std::int64_t word = (from / kWordBits + 1) * kWordBits;
  while (word < survey.end && wrong.bits(word, wrong.size()) != 0) word += kWordBits;
  return wrong.previous(std::min(word, survey.end)) + 1;
}

std::vector<Gap> longest_gaps(const Survey& survey) {
  std::vector<Gap> gaps;
  std::int64_t longest = 0;
  for (std::int64_t at = end_of_stripe(survey, survey.begin); at < survey.end && std::ssize(gaps) < kMostGaps;) {
    gaps.push_back({at, survey.wrong.next(at)});
    longest = std::max(longest, gaps.back().length());
    at = end_of_stripe(survey, gaps.back().end);
  }
  std::erase_if(gaps, [&](const Gap& gap) { return 2 * gap.length() <= longest; });
  return gaps;
}

// The distances between the starts of neighbouring stripes, and between their ends.
struct Spacings {
  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> ends;

  [[nodiscard]] double mean() const {
    const auto sum = [](const auto& values) { return std::accumulate(values.begin(), values.end(), std::int64_t{0}); };
    return share_of(sum(starts) + sum(ends), std::ssize(starts) + std::ssize(ends));
  }

  [[nodiscard]] double jitter() const {
    const double centre = mean();
    double most = 0;
    for (const auto* values : {&starts, &ends}) {
      for (const std::int64_t value : *values) most = std::max(most, std::abs(static_cast<double>(value) - centre));
    }
    return most;
  }
};

Spacings spacings_of(const Survey& survey, const std::vector<Gap>& gaps, double blur) {
  Spacings spacings;
  for (std::size_t i = 1; i < gaps.size(); ++i) {
    spacings.starts.push_back(gaps[i].end - gaps[i - 1].end);
    spacings.ends.push_back(gaps[i].begin - gaps[i - 1].begin);
  }
  // The outer stripes may be cut short by the tensor's ends.
  const double mean = spacings.mean();
  const double leeway = spacings.jitter() + 3 * blur;
  const auto add_if_whole = [&](std::vector<std::int64_t>& values, std::int64_t spacing) {
    if (gaps.size() == 1 || std::abs(static_cast<double>(spacing) - mean) <= leeway) values.push_back(spacing);
  };
  add_if_whole(spacings.starts, gaps.front().end - survey.begin);
  add_if_whole(spacings.ends, survey.end - gaps.back().begin);
  return spacings;
}

// Of the periods that blurred edges allow: one that divides the tensor, else the roundest.
std::int64_t likeliest(double mean, double doubt, std::int64_t size) {
  const auto merit = [&](std::int64_t period) {
    return std::pair(size % period == 0, std::countr_zero(static_cast<std::uint64_t>(period)));
  };
  std::int64_t best = std::llround(mean);
  doubt = std::min(doubt, 64.0);
  for (auto period = std::max<std::int64_t>(std::llround(std::ceil(mean - doubt)), 2);
       static_cast<double>(period) <= mean + doubt; ++period) {
    if (merit(period) > merit(best)) best = period;
  }
  return best;
}

}  // namespace

Stripes find_stripes(const Survey& survey) {
  const std::vector<Gap> gaps = longest_gaps(survey);
  if (gaps.empty()) return {};
  const std::int64_t count = std::ssize(gaps) + 1;
  const double blur = survey.wrong.runs() > count ? 2 : 0;  // Holes in the stripes also eat into their edges.
  const Spacings spacings = spacings_of(survey, gaps, blur);
  Stripes stripes{.spacings = spacings.starts};
  stripes.spacings.resize(std::min(stripes.spacings.size(), kMostSpacings));

  const double jitter = spacings.jitter();
  const std::int64_t period =
      likeliest(spacings.mean(), (jitter + blur) / static_cast<double>(gaps.size()), survey.wrong.size());
  if (8 * jitter > static_cast<double>(period) || survey.end - survey.begin > count * period) return stripes;

  // Each edge that falls where the others predict is evidence, and so are stripes that tile the tensor.
  const auto worth = [&](std::int64_t room) {
    return std::max(std::log(static_cast<double>(room) / (2 * jitter + 1)), 0.0);
  };
  const bool tiles = count * period == survey.wrong.size();
  const std::int64_t gap = gaps.front().length();
  const double evidence =
      static_cast<double>(std::ssize(spacings.starts) - 1 + tiles) * worth(period) +
      static_cast<double>(spacings.ends.size()) * worth(std::max<std::int64_t>(std::min(gap, period - gap), 1));
  if (evidence >= 8 && (count > 2 || tiles) && survey.wrong.count() > 2) stripes.period = period;
  return stripes;
}

}  // namespace tileprobe
