#include "compare/standards/errors.h"

#include <cmath>

#include "compare/stream.h"
#include "numeric/same.h"

namespace tileprobe::standards {
namespace {

constexpr Limits kLimits[] = {
    {"fp16", 0x1p-10, 0x1p-9, 0x1p-9, 0.1, 0x1p-11, 0x1p-16, 10, -14},
    {"bf16", 0x1p-7, 0x1p-6, 0x1p-6, 1, 0x1p-8, 0x1p-16, 7, -126},
    {"fp32", 0x1p-13, 0x1p-10, 0x1p-16, 0.01, 0x1p-14, 0x1p-30, 23, -126},
    {"hifloat32", 0x1p-11, 0x1p-9, 0x1p-10, 0.1},
    {"fp8_e4m3", 0x1p-3, 0x1p-2, 0x1p-4, 1, 0, 0, 3, -6},
    {"fp8_e5m2", 0x1p-2, 0x1p-1, 0x1p-3, 0.1, 0, 0, 2, -14},
};

constexpr double kMachineEpsilon = 0x1p-23;  // msprobe divides in fp32.

}  // namespace

const Limits* limits_of(std::string_view type) {
  const auto* found = std::ranges::find(kLimits, type, &Limits::type);
  return found == std::end(kLimits) ? nullptr : found;
}

void Errors::take(double actual, double golden) {
  if (!std::isfinite(actual) || !std::isfinite(golden)) {
    unlike += is_same_number(actual, golden) ? 0 : 1;
    return;
  }
  const auto tally = [](double& counter, bool holds) { counter += holds ? 1 : 0; };
  const double error = std::abs(actual - golden), size = std::abs(golden);
  count += 1;
  actual_squares += actual * actual;
  golden_squares += golden * golden;
  products += actual * golden;
  max_abs = std::max(max_abs, error);
  squares += error * error;

  const double relative = error / (size == 0 ? kMachineEpsilon : size);
  relative_sum += relative;
  relative_max = std::max(relative_max, relative);
  for (std::size_t i = 0; i < below.size(); ++i) tally(below[i], relative < kRelativeSteps[i]);
  const double guarded = error / (size + kMereGuard);
  guarded_sum += guarded;
  guarded_max = std::max(guarded_max, guarded);
  tally(tolerated, error <= limits.atol + limits.rtol * size);
  tally(small_wrong, size < limits.small && error > limits.slack);
  if (error == 0) return;

  const int exponent = size == 0 ? 0 : std::max(std::ilogb(size), limits.least_exponent);
  const double ulps = limits.precision == 0 ? HUGE_VAL : std::ldexp(error, limits.precision - exponent);
  ulp_sum += ulps;
  tally(over_1_ulp, ulps > 1);
  tally(over_32_ulp, ulps > 32);
  tally(over_cap, error > limits.cap && ulps > 32);
}

void Errors::add(const Errors& next) {
  for (const auto sum :
       {&Errors::count, &Errors::unlike, &Errors::squares, &Errors::actual_squares, &Errors::golden_squares,
        &Errors::products, &Errors::relative_sum, &Errors::guarded_sum, &Errors::tolerated, &Errors::over_cap,
        &Errors::ulp_sum, &Errors::over_1_ulp, &Errors::over_32_ulp, &Errors::small_wrong})
    this->*sum += next.*sum;
  for (const auto most : {&Errors::max_abs, &Errors::relative_max, &Errors::guarded_max})
    this->*most = std::max(this->*most, next.*most);
  for (std::size_t i = 0; i < below.size(); ++i) below[i] += next.below[i];
}

double Errors::share_below(double step) const {
  return share(below.at(std::ranges::find(kRelativeSteps, step) - kRelativeSteps.begin()));
}

double Errors::cosine() const {
  if (max_abs == 0) return 1;
  if (actual_squares == 0 || golden_squares == 0) return 0;
  return std::clamp(products / std::sqrt(actual_squares) / std::sqrt(golden_squares), -1.0, 1.0);
}

Errors errors_of(const Tensor& actual, const Tensor& golden, const Limits& limits) {
  return sum_over_pairs(actual, golden, Errors{.limits = limits});
}

}  // namespace tileprobe::standards
