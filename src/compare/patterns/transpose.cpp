#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "compare/patterns/move.h"
#include "compare/sampling.h"
#include "compare/stream.h"

namespace tileprobe {
namespace {

constexpr std::size_t kScreeningProbes = 24;
constexpr std::size_t kMostCandidates = 1024;

// The golden, seen as [any, rows, between, columns, inner], lies in the output as [any, columns, between, rows, inner].
struct Swap {
  std::int64_t rows = 1;
  std::int64_t between = 1;
  std::int64_t columns = 1;
  std::int64_t inner = 1;
  std::string description;

  [[nodiscard]] std::int64_t source_of(std::int64_t flat) const {
    const auto take = [&](std::int64_t extent) { return std::exchange(flat, flat / extent) % extent; };
    const std::int64_t within = take(inner);
    const std::int64_t row = take(rows);
    const std::int64_t middle = take(between);
    const std::int64_t column = take(columns);
    return (((flat * rows + row) * between + middle) * columns + column) * inner + within;
  }
};

std::int64_t product(const Shape& shape, std::size_t begin, std::size_t end) {
  const auto extents = std::span(shape).subspan(begin, end - begin);
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
}

std::vector<Swap> swaps_of(const Shape& shape) {
  std::vector<Swap> swaps;
  for (std::size_t second = shape.size(); second-- > 0;) {
    for (std::size_t first = second; first-- > 0;) {
      if (shape[first] == 1 || shape[second] == 1) continue;
      const std::int64_t between = product(shape, first + 1, second);
      const std::int64_t inner = product(shape, second + 1, shape.size());
      const std::string description = fmt::format("axes {} and {} are swapped", first, second);
      swaps.push_back({shape[first], between, shape[second], inner, description});
      if (shape[first] != shape[second]) swaps.push_back({shape[second], between, shape[first], inner, description});
    }
  }
  // A raw file has lost its shape, and NCHW against NHWC swaps one axis with two.
  for (std::size_t first = 0; first < std::min<std::size_t>(shape.size(), 2); ++first) {
    const std::int64_t size = product(shape, first, shape.size());
    for (const std::int64_t rows : divisors_of(size)) {
      if (rows == 1 || rows == size || swaps.size() >= kMostCandidates) continue;
      swaps.push_back({rows, 1, size / rows, 1,
                       fmt::format("the golden, read as {} rows of {}, is stored by columns", rows, size / rows)});
    }
  }
  return swaps;
}

}  // namespace

std::optional<Explanation> find_transpose(const Survey& survey) {
  const std::vector<Swap> swaps = swaps_of(survey.pair.golden.shape);
  const auto move_of = [&](const Swap& swap) -> Prediction {
    return [&](const Probe& probe) { return peek(survey.pair.golden, swap.source_of(probe.flat)); };
  };
  const auto best = std::ranges::min_element(
      swaps, {}, [&](const Swap& swap) { return cost_of(survey, move_of(swap), kScreeningProbes); });
  if (best == swaps.end() || !is_convincing(survey, move_of(*best), 0.8, std::ssize(swaps))) return std::nullopt;
  return Explanation{{.kind = PatternKind::transposed, .description = best->description},
                     survey.holds_everywhere(move_of(*best))};
}

}  // namespace tileprobe
