#pragma once

#include <cstddef>
#include <cstdint>

#include "numeric/simd_level.h"

// The hot loops of a comparison. `Real` is float or double, and each `count` is a multiple of kWordBits. Sums are taken
// in the same lanes and order at every SIMD level.
namespace tileprobe {

inline constexpr std::int64_t kWordBits = 64;

/// Memory that the next call will need: `bytes_per_element` for each element of this one.
struct Lookahead {
  const std::byte* data;
  std::int64_t bytes_per_element;
};

template <typename Real>
struct Operands {
  const Real* actual;
  const Real* golden;
  std::int64_t count;
  Lookahead next_actual;
  Lookahead next_golden;
};

/// A NaN or an infinity among the elements shows in the squares.
struct Sums {
  double error;
  double actual_squares;
  double golden_squares;
  double products;
  double max_abs;
  double max_rel;
  std::int64_t actual_zeros;
  std::int64_t golden_zeros;
  bool near_limit;  ///< False only if every finite pair matches.
};

struct Marks {
  std::int64_t wrong;
  double worst;  ///< The largest finite error among the wrong elements.
};

template <SimdLevel, typename Real>
Sums sum_errors(const Operands<Real>& operands, double rtol, double atol);

/// Sets one bit for each wrong element, judged in double precision.
template <SimdLevel, typename Real>
Marks mark_wrong(const Operands<Real>& operands, double rtol, double atol, bool equal_nan, std::uint64_t* words);

/// Raises each of `misfits` to |values[i] - centre| * scale if that is more, and returns the least of them.
template <SimdLevel>
float raise_misfits(float* misfits, const float* values, std::int64_t count, float centre, float scale);

}  // namespace tileprobe
