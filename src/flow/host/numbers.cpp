#include "flow/host/numbers.h"

#include <fmt/core.h>

#include <cmath>
#include <ranges>

#include "flow/meaning.h"

namespace tileprobe::flow::host {
namespace {

constexpr std::size_t kMostNumbers = 256;
constexpr std::size_t kMostRounded = 2;  // A 16-bit type has so few values that an older one would fit by chance.

double with_digits(double value, int digits) {
  return std::strtod(fmt::format("{:.{}}", value, digits).c_str(), nullptr);
}

bool looks_written(double value) {
  int exponent = 0;
  return !std::isfinite(value) || std::abs(std::frexp(value, &exponent)) == 0.5 || value == std::trunc(value) ||
         with_digits(value, 3) == value;
}

}  // namespace

std::optional<double> as_written(double value, DType dtype) {
  if (looks_written(value)) return value;
  const double decimal = with_digits(value, bits(dtype) > 16 ? 5 : 1);
  double rounded = decimal;
  round_to(dtype, {&rounded, 1});
  return rounded == value ? std::optional(decimal) : std::nullopt;
}

void LooseNumbers::note(const Term& term, double value) {
  if (latest_.size() == kMostNumbers) latest_.pop_back();
  latest_.emplace_front(value, term);
}

std::optional<Term> LooseNumbers::recognise(Step step, double value) const {
  const auto same = std::ranges::find(latest_, value, &std::pair<double, Term>::first);
  if (same != latest_.end()) return looks_written(value) ? std::nullopt : std::optional(same->second);
  for (const auto& [exact, term] : latest_ | std::views::take(step.dtype == DType::f64 ? 0 : kMostRounded)) {
    double rounded = exact;
    round_to(step.dtype, {&rounded, 1});
    if (rounded == value && !looks_written(value)) return elementwise(step.site, {Kind::cast, step.dtype}, {&term, 1});
  }
  return {};
}

}  // namespace tileprobe::flow::host
