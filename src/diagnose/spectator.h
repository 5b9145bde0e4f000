#pragma once

#include <functional>

#include "compare/compare.h"

namespace tileprobe {

class OutputMap;

/// A comparison, while its tensors are still there.
struct Spectacle {
  const Tensor& actual;
  const Tensor& golden;
  const Comparison& comparison;
  const OutputMap* map = nullptr;  ///< Null unless `actual` was found among the launches' tensors.
};

/// Sees each comparison that a test makes, and each of two files, on any thread. It is empty until someone sets it.
inline std::function<void(const Spectacle&)>& spectator() {
  static std::function<void(const Spectacle&)> the_one;
  return the_one;
}

}  // namespace tileprobe
