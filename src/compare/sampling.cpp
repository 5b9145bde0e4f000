#include "compare/sampling.h"

#include <algorithm>
#include <cmath>

namespace tileprobe {

std::uint64_t scramble(std::uint64_t index) {  // SplitMix64
  std::uint64_t bits = (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

std::vector<std::int64_t> spread_over(std::int64_t begin, std::int64_t end, std::int64_t most) {
  const std::int64_t length = end - begin;
  const std::int64_t count = std::min(length, most);
  const auto edge = [&](std::int64_t i) { return begin + length / count * i + length % count * i / count; };
  std::vector<std::int64_t> numbers;
  for (std::int64_t i = 0; i < count; ++i) {
    numbers.push_back(edge(i) + static_cast<std::int64_t>(scramble(i) % (edge(i + 1) - edge(i))));
  }
  if (count > 0) {
    numbers.front() = begin;
    numbers.back() = end - 1;
  }
  return numbers;
}

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto rank = std::min(static_cast<std::size_t>(share * static_cast<double>(values.size())), values.size() - 1);
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
  return values[rank];
}

double surprise(double trials, double rate, double chance) {  // The Chernoff bound.
  if (rate <= chance) return 0;
  const double misses = rate < 1 ? (1 - rate) * std::log((1 - rate) / (1 - chance)) : 0;
  return trials * (rate * std::log(rate / chance) + misses);
}

double share_of(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<std::int64_t> divisors_of(std::int64_t number) {
  std::vector<std::int64_t> divisors;
  for (std::int64_t divisor = 1; divisor * divisor <= number; ++divisor) {
    if (number % divisor != 0) continue;
    divisors.push_back(divisor);
    if (divisor * divisor < number) divisors.push_back(number / divisor);
  }
  std::ranges::sort(divisors);
  return divisors;
}

}  // namespace tileprobe
