#pragma once

#include <cstddef>
#include <cstdint>

#include "compare/compare.h"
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

/// A value that is expected at some offset from a place.
struct Landmark {
  std::int64_t offset;
  float value;
  float scale;  ///< Makes the farthest value that still fits a misfit of 1.
};

template <SimdLevel, typename Real>
Sums sum_errors(const Operands<Real>& operands, const Tolerance& rule);

/// The same sums for the codes of fp16 or bf16, with no copy in floats.
template <SimdLevel>
Sums sum_errors_of_halves(DType dtype, const Operands<std::uint16_t>& codes, const Tolerance& rule);

/// Sets one bit for each element that is wrong in double precision. It is faster if all are known to be `finite`.
template <SimdLevel, typename Real>
Marks mark_wrong(const Operands<Real>& operands, const Tolerance& rule, bool finite, std::uint64_t* words);

/// Gives each of `count` places the misfit of its worst landmark, and returns the least. Above 1 they are not exact.
template <SimdLevel>
float measure_misfits(const float* values, std::int64_t count, const Landmark* marks, std::int64_t mark_count,
                      float* misfits);

}  // namespace tileprobe
