#pragma once

// Upstream's rule for whether a result matches its reference, with the statistics that its tables show.

#include <limits>
#include <vector>

#include "tensor/tensor.h"

namespace tileprobe::verify {

/// An element warns if |a - b| > rtol * (|a| + |b|) / 2 + atol.
struct ErrorTolerance {
  double rtol = 1e-3;
  double atol = 1e-3;
};

/// An element that warns.
struct Deviation {
  std::int64_t flat = 0;
  double reference = 0;
  double result = 0;
  double absolute = 0;  ///< Infinite, as `relative` is, for a NaN or an infinity that the reference lacks.
  double relative = 0;
  double tolerance = 0;
};

/// Of one side. All but the counts cover its finite elements.
struct Summary {
  double max = std::numeric_limits<double>::quiet_NaN();
  double min = std::numeric_limits<double>::quiet_NaN();
  double mean = 0;
  double mean_magnitude = 0;
  std::int64_t zeros = 0;
  std::int64_t nonfinite = 0;
};

/// Means of the finite errors.
struct MeanErrors {
  double all = 0;
  double worst_8 = 0;
  double worst_1000 = 0;
};

struct Judgement {
  static constexpr std::size_t kListed = 64;

  std::int64_t count = 0;
  std::int64_t zeros = 0;      ///< Elements that are zero on both sides.
  std::int64_t nonfinite = 0;  ///< Elements that are not finite on a side.
  std::int64_t warnings = 0;   ///< The failures too.
  std::int64_t failures = 0;
  std::int64_t allowed_warnings = 0;
  MeanErrors absolute;
  MeanErrors relative;
  Summary reference;
  Summary result;
  std::vector<Deviation> first;
  std::vector<Deviation> worst;  ///< By relative error, downwards.

  [[nodiscard]] bool passed() const { return failures == 0 && warnings <= allowed_warnings; }
};

/// The two have one shape. Unlike upstream, this fails a NaN or an infinity that the reference lacks.
Judgement judge(const Tensor& reference, const Tensor& result, const ErrorTolerance& tolerance);

}  // namespace tileprobe::verify
