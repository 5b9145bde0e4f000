#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tensor/tensor.h"

namespace tileprobe::standards {

/// What the standards state for one type. A limit that they do not state is 0.
struct Limits {
  std::string_view type;
  double threshold = 0;  ///< Of MERE and MARE.
  double rtol = 0;
  double atol = 0;
  double cap = 0;
  double small = 0;  ///< Also the floor of a peer's errors.
  double slack = 0;
  int precision = 0;  ///< Bits after the point.
  int least_exponent = 0;
};

/// Null for a type that no standard names.
const Limits* limits_of(std::string_view type);

inline constexpr double kMereGuard = 1e-7;
inline constexpr std::array kRelativeSteps = {1e-4, 1e-3, 5e-3, 1e-2};

/// Everything that any standard asks of a tensor's errors, over the pairs that are finite on both sides.
struct Errors {
  Limits limits;
  double count = 0;
  double unlike = 0;  ///< NaNs and infinities that the other side does not have.
  double max_abs = 0;
  double squares = 0;
  double actual_squares = 0;
  double golden_squares = 0;
  double products = 0;
  double relative_sum = 0;
  double relative_max = 0;
  std::array<double, kRelativeSteps.size()> below{};
  double guarded_sum = 0;  ///< Relative to the golden plus kMereGuard.
  double guarded_max = 0;
  double tolerated = 0;
  double over_cap = 0;
  double ulp_sum = 0;
  double over_1_ulp = 0;
  double over_32_ulp = 0;
  double small_wrong = 0;

  void take(double actual, double golden);
  void add(const Errors& next);

  /// Per element. Of no elements, errors have a mean of 0, and good ones a share of 1.
  [[nodiscard]] double mean(double sum) const { return count == 0 ? 0 : sum / count; }
  [[nodiscard]] double share(double good) const { return count == 0 ? 1 : good / count; }
  [[nodiscard]] double share_below(double step) const;
  /// 1 if both sides are all zero, and 0 if one is.
  [[nodiscard]] double cosine() const;
};

Errors errors_of(const Tensor& actual, const Tensor& golden, const Limits& limits);

}  // namespace tileprobe::standards
