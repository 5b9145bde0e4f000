#include "compare/patterns/range.h"

#include <algorithm>

#include <fmt/core.h>

#include "compare/error_map.h"
#include "compare/sampling.h"
#include "compare/wording.h"

namespace tileprobe {
namespace {

constexpr double kLeastInside = 0.95;  // Of the wrong elements; the rest are strays.

// Of the elements that could show a fault.
struct Fill {
  std::int64_t seen = 0;
  std::int64_t wrong = 0;
  std::int64_t longest_hole = 0;

  [[nodiscard]] double density() const { return share_of(wrong, seen); }

  // The most right elements in a row that chance matches would make, given so many places to start at.
  [[nodiscard]] double chance_hole(std::int64_t places) const {
    return wrong == seen ? 0 : std::log(1000.0 * static_cast<double>(places)) / -std::log(1 - density());
  }
};

Fill fill_of(const Survey& survey, const std::vector<std::int64_t>& places) {
  Fill fill;
  std::int64_t hole = 0;
  for (const std::int64_t flat : places) {
    if (survey.is_blind(flat)) continue;
    const bool wrong = survey.wrong.contains(flat);
    fill.seen += 1;
    fill.wrong += wrong;
    hole = wrong ? 0 : hole + 1;
    fill.longest_hole = std::max(fill.longest_hole, hole);
  }
  return fill;
}

// Minus the logarithm of the probability that `wrong` elements, placed at random among `size`, all lie in `length`.
double confinement(std::int64_t wrong, std::int64_t length, std::int64_t size) {
  const auto log_factorial = [](std::int64_t n) {
    int sign = 0;
    return lgamma_r(static_cast<double>(n + 1), &sign);
  };
  return log_factorial(size) - log_factorial(size - wrong) - log_factorial(length) + log_factorial(length - wrong);
}

std::optional<WrongRange> test_range(const Survey& survey, std::int64_t begin, std::int64_t end) {
  const std::int64_t size = survey.wrong.size();
  const std::int64_t inside = survey.wrong.count_in(begin, end);
  const Fill fill = fill_of(survey, spread_over(begin, end, 1024));
  if (share_of(inside, survey.wrong.count()) < kLeastInside || fill.density() < 0.6) return std::nullopt;
  if (static_cast<double>(fill.longest_hole) >
      std::max(fill.chance_hole(fill.seen), 0.02 * static_cast<double>(fill.seen))) {
    return std::nullopt;
  }

  const double right_at_end = static_cast<double>(fill_of(survey, spread_over(end, size, 256)).seen);
  const bool reaches_end = size - end <= end - begin && right_at_end <= fill.chance_hole(1) + (inside >= 16 ? 1 : 0);
  if (reaches_end) end = size;
  const bool is_short = 2 * (end - begin) <= size;
  const double needed = !is_short ? 12 : reaches_end ? 3 : 6 + std::log(share_of(size, end - begin));
  if (confinement(inside, end - begin, size) < needed) return std::nullopt;

  WrongRange range{.solid = fill.density() >= 0.97};
  const auto add = [&](PatternKind kind, std::string description) {
    range.patterns.push_back({.kind = kind, .begin = begin, .end = end, .description = std::move(description)});
  };
  const std::string length = counted(end - begin, "element");
  if (!reaches_end || !is_short)
    add(PatternKind::block, fmt::format("{} in a row, {}", length, span_of("flat position", begin, end)));
  if (reaches_end) add(PatternKind::tail, fmt::format("the last {}, from flat position {} on", length, begin));
  return range;
}

// Grows the middle of the wrong elements outwards, until a gap that is too long for chance.
std::pair<std::int64_t, std::int64_t> without_strays(const Survey& survey) {
  constexpr std::int64_t kLongestGap = 32;
  const WrongSet& wrong = survey.wrong;
  const std::size_t margin = survey.places.size() / 20;
  std::int64_t begin = survey.places[margin];
  std::int64_t end = survey.places[survey.places.size() - 1 - margin] + 1;
  if (8 * wrong.count() < end - begin) return {survey.begin, survey.end};  // Too thin to be worth the walk.
  while (wrong.count_in(std::max<std::int64_t>(begin - kLongestGap, 0), begin) > 0) {
    begin = wrong.next(std::max<std::int64_t>(begin - kLongestGap, 0));
  }
  while (wrong.count_in(end, std::min(end + kLongestGap, wrong.size())) > 0) {
    end = wrong.previous(std::min(end + kLongestGap, wrong.size())) + 1;
  }
  return {begin, end};
}

// The rows that hold wrong elements, seen by columns.
class Columns {
 public:
  explicit Columns(const Survey& survey)
      : survey_(survey),
        width_(row_length(survey.pair.golden.shape)),
        rows_(spread_over(survey.begin / width_, (survey.end - 1) / width_ + 1, 32)) {}

  [[nodiscard]] std::int64_t width() const { return width_; }
  [[nodiscard]] bool several_rows() const { return rows_.size() > 1; }

  [[nodiscard]] Fill fill(std::int64_t begin, std::int64_t end) const {
    std::vector<std::int64_t> places;
    for (const std::int64_t column : spread_over(begin, end, 32)) {
      for (const std::int64_t row : rows_) places.push_back(row * width_ + column);
    }
    return fill_of(survey_, places);
  }

  // Walks left for as long as columns are wrong, across a few that are right by chance.
  [[nodiscard]] std::int64_t start_of_tail(std::int64_t start) const {
    for (std::int64_t column = start - 1, right = 0; column >= 0 && right < 8 && start - column < 64; --column) {
      const Fill here = fill(column, column + 1);
      right = here.density() >= 0.3 ? 0 : right + here.seen;
      if (here.density() >= 0.3) start = column;
    }
    return start;
  }

 private:
  const Survey& survey_;
  std::int64_t width_;
  std::vector<std::int64_t> rows_;
};

}  // namespace

std::optional<WrongRange> find_range(const Survey& survey) {
  if (auto whole = test_range(survey, survey.begin, survey.end)) return whole;
  const auto [begin, end] = without_strays(survey);
  if (begin == survey.begin && end == survey.end) return std::nullopt;
  return test_range(survey, begin, end);
}

std::optional<Pattern> find_row_tail(const Survey& survey) {
  const Columns columns(survey);
  const std::int64_t width = columns.width();
  if (width < 4 || !columns.several_rows()) return std::nullopt;
  std::vector<double> wrong_columns;
  for (const std::int64_t flat : survey.places) wrong_columns.push_back(static_cast<double>(flat % width));
  const auto most_start_at = static_cast<std::int64_t>(quantile(wrong_columns, 1 - kLeastInside));
  if (8 * most_start_at < width || columns.fill(most_start_at, width).density() < 0.4) return std::nullopt;

  const std::int64_t start = columns.start_of_tail(most_start_at);
  const Fill last = columns.fill(width - 1, width);
  if (last.seen > 0 && last.density() < 0.3) return std::nullopt;
  if (static_cast<double>(survey.wrong.count()) * std::log(share_of(width, width - start)) < 8) return std::nullopt;
  return Pattern{.kind = PatternKind::tail,
                 .begin = start,
                 .end = width,
                 .per_row = true,
                 .description = fmt::format("the last {} of each row of {}, from column {} on",
                                            counted(width - start, "element"), width, start)};
}

}  // namespace tileprobe
