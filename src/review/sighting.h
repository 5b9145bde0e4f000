#pragma once

#include "numeric/dtype.h"
#include "trace/finding.h"

namespace tileprobe {

/// Some elements of an operand or a result.
struct Glimpse {
  static constexpr std::int64_t kMostValues = 256;

  DType dtype = DType::f32;
  std::int64_t count = 0;
  double least = 0;
  double greatest = 0;
  std::int64_t nonfinite = 0;
  std::vector<double> values;  ///< The first.
};

/// One op at a watched line.
struct Sighting {
  Location location;
  std::string call;
  std::int64_t launch = 0;
  std::int64_t core = 0;
  std::int64_t tile = 0;
  std::vector<Glimpse> operands;
  Glimpse result;
};

}  // namespace tileprobe
