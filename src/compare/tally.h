#pragma once

#include <cstdint>

#include "compare/compare.h"
#include "compare/loops.h"

namespace tileprobe {

/// Two tensors of one shape, and the rule by which their elements match.
struct TensorPair {
  const Tensor& actual;
  const Tensor& golden;
  Tolerance tolerance;
};

/// The unit in which elements are read and summed. It fits the first cache.
inline constexpr std::int64_t kBlock = 1024;

/// What a stretch of elements adds to a comparison. The sums cover the pairs in which both are finite.
struct Tally {
  double error = 0;
  double actual_squares = 0;
  double golden_squares = 0;
  double products = 0;
  double max_abs = 0;
  double max_rel = 0;
  SpecialValues actual_values;
  SpecialValues golden_values;
  std::int64_t nonfinite_pairs = 0;
  std::int64_t wrong = 0;
  std::int64_t wrong_nonfinite = 0;
  double worst = 0;              ///< The largest finite error among the wrong elements,
  std::int64_t worst_block = 0;  ///< and where its block starts.

  /// Takes in the stretch that follows this one.
  void add(const Tally& next);
};

/// Compares the elements in [begin, end), and sets one bit of `words`, which start clear, for each wrong one.
Tally tally(const TensorPair& pair, std::int64_t begin, std::int64_t end, std::uint64_t* words);

/// An element without rounding: `long double` holds 64-bit integers on x86-64 and aarch64.
long double exact_element(const Tensor& tensor, std::int64_t flat);

}  // namespace tileprobe
