#pragma once

// Atomic additions to one element come in any order. The tape has one, and the others are computed from its terms.

#include "cause/precision/inquest.h"

namespace tileprobe::cause::precision {

inline constexpr int kOrdersTried = 16;

/// What the order does to the sums of so many terms, at the element that comes closest to its bound.
struct OrderSpread {
  std::int64_t terms = 0;
  double spread = 0;     ///< From the least sum to the greatest.
  double explained = 0;  ///< By roundings that are independent of each other, and so grow as the root of their number.

  [[nodiscard]] double share() const { return spread / explained; }
};

struct AtomicSums {
  const flow::Event* last = nullptr;  ///< On the sample's tape.
  double spread = 0;                  ///< The widest among the sample's compared elements.
  std::vector<OrderSpread> growth;    ///< For the first 4, 8, 16, … terms, and for all.
};

/// Absent unless the wrong elements are made from several atomic additions to one place.
std::optional<AtomicSums> vary_atomic_order(const Inquest& inquest);

}  // namespace tileprobe::cause::precision
